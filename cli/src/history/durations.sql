-- For each test, the median duration of its last nine results that were neither failed nor skipped.
WITH aged AS (
    SELECT package, test, duration,
        row_number() OVER (PARTITION BY package, test ORDER BY started DESC, id) AS age
    FROM results WHERE status NOT IN ('failed', 'skipped')
), ranked AS (
    SELECT *, cume_dist() OVER (PARTITION BY package, test ORDER BY duration) AS place
    FROM aged WHERE age <= 9
)
SELECT test, (min(duration) + min(duration) FILTER (WHERE place > 0.5)) / 2
FROM ranked WHERE place >= 0.5 GROUP BY package, test;
