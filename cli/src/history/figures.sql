-- The queries behind `cargo mendwright stats` and the report's History view. `figures.rs` first
-- creates `span_runs`, which holds the ids of the runs to cover, and then runs this file.
--
-- The first part creates temporary `span_` tables with the rows of those runs. Each later part
-- starts with a marker line that gives a key and a title, and is a query whose result is shown as
-- one table. A column whose name ends in _ms is a duration, and one that ends in _rate is a
-- fraction of 1. The median of an even number of durations is the mean of the middle two.
--
-- A "result" is one test in one run, and a "try" is one attempt at that test. A "heal" is an
-- attempt to replace a locator that has stopped matching. Its `replacement` is NULL if the attempt
-- found none.

-- `is_latest` marks each test's most recent result. Skipped tests are left out of every figure but
-- their own count.
CREATE TEMP TABLE span_results AS
SELECT *, row_number() OVER (PARTITION BY package, test ORDER BY started DESC) = 1 AS is_latest
FROM results WHERE run IN span_runs AND status <> 'skipped';

CREATE TEMP TABLE span_tries AS
SELECT t.*, r.run, r.shard, r.package, r.is_latest
FROM tries t JOIN span_results r ON r.id = t.result;

-- Tests that are meant to fail are left out, since their failures say nothing about their locators.
CREATE TEMP TABLE span_steps AS
SELECT s.*, t.package, t.started, t.is_latest,
    error IS NULL AND EXISTS (
        SELECT 1 FROM heals h WHERE h.try = s.try AND h.step = s.number AND replacement IS NOT NULL
    ) AS is_healed,
    retries > 0 OR EXISTS (
        SELECT 1 FROM heals h WHERE h.try = s.try AND h.step = s.number
    ) AS needed_help
FROM steps s JOIN span_tries t ON t.id = s.try WHERE NOT t.expects_failure;

-- `accepted` is the latest review decision on the heal: 1, 0, or NULL if there has been none.
CREATE TEMP TABLE span_heals AS
SELECT h.*, s.error, s.locator,
    (
        SELECT accepted FROM decisions d
        WHERE instr(s.locator, d.locator) AND instr(h.replacement, d.replacement)
        ORDER BY at DESC LIMIT 1
    ) AS accepted
FROM span_steps s JOIN heals h ON h.try = s.try AND h.step = s.number;
CREATE INDEX temp.span_heals_of_step ON span_heals (try, step);

--: results Results
SELECT (SELECT count(*) FROM span_runs) AS runs, count(*) AS tests,
    count(*) FILTER (WHERE status = 'passed') AS passed,
    count(*) FILTER (WHERE status = 'healed') AS healed,
    count(*) FILTER (WHERE status = 'flaky') AS flaky,
    count(*) FILTER (WHERE status = 'failed') AS failed,
    (SELECT count(*) FROM results WHERE run IN span_runs AND status = 'skipped') AS skipped,
    avg(status <> 'failed') AS success_rate,
    avg(status = 'flaky') AS flake_rate,
    (SELECT avg(is_healed) FROM span_steps WHERE locator IS NOT NULL) AS heal_rate,
    (SELECT avg(error IS NULL) FROM span_steps WHERE needed_help) AS recovery_rate
FROM span_results;

--: failing Tests that failed in their latest run
-- A failure is "new" if the test's result before it was no failure.
WITH streaks AS (
    SELECT package, test, coalesce(max(started) FILTER (WHERE status <> 'failed'), 0) AS last_good
    FROM span_results GROUP BY package, test HAVING max(is_latest AND status = 'failed')
)
SELECT test, CASE WHEN count(*) = 1 AND last_good > 0 THEN 'new' END AS failure,
    count(*) AS failed_runs, strftime('%Y-%m-%d %H:%M', min(started) / 1000, 'unixepoch') AS since_utc
FROM span_results JOIN streaks USING (package, test) WHERE started > last_good
GROUP BY package, test ORDER BY failed_runs, test;

--: selectors Selectors, least reliable first
-- Selectors that never gave trouble are left out.
-- `is_lost` means that the locator matched nothing or several elements. `is_replaced` means that a
-- heal replaced it. A "detour" is a heal that adds steps and replaces no locator.
WITH uses AS (
    SELECT s.*, h.replacement, h.accepted,
        coalesce(s.error IN ('NotFound', 'Ambiguous'), 0) AS is_lost,
        s.error IS NULL AND h.replacement IS NOT NULL AS is_replaced
    FROM span_steps s LEFT JOIN span_heals h ON h.rowid = (
        SELECT max(rowid) FROM span_heals
        WHERE try = s.try AND step = s.number AND replacement IS NOT NULL AND strategy <> 'detour'
    )
    WHERE s.locator IS NOT NULL
), ranked_uses AS (
    -- `is_example` marks the use that supplies the place and the reason: the latest one that went
    -- wrong, or else the latest of all. `best` is the latest suggestion for a better locator.
    SELECT *, row_number() OVER (
        PARTITION BY package, locator ORDER BY is_lost OR is_replaced DESC, started DESC, number DESC
    ) = 1 AS is_example,
    first_value(CASE WHEN is_replaced AND accepted IS NOT 0 THEN replacement ELSE steadier END) OVER (
        PARTITION BY package, locator
        ORDER BY is_replaced AND accepted IS NOT 0 OR steadier IS NOT NULL DESC, started DESC
    ) AS best
    FROM uses
)
SELECT locator, avg(NOT is_lost AND NOT is_replaced) AS reliability_rate, count(*) AS uses,
    sum(is_replaced) AS healed, sum(is_lost) AS failed,
    max(file || ':' || line) FILTER (WHERE is_example) AS at,
    max(
        CASE
            WHEN error = 'Ambiguous' THEN 'it matched several elements'
            WHEN is_lost THEN 'it matched nothing'
            WHEN is_replaced AND accepted = 0 THEN 'it went stale, and its heal was rejected'
            WHEN is_replaced THEN 'it went stale, and was healed'
        END || coalesce('; ' || brittle, '')
    ) FILTER (WHERE is_example) AS reason,
    max(best) AS steadier
FROM ranked_uses GROUP BY package, locator HAVING reliability_rate < 1
ORDER BY reliability_rate, uses DESC, locator;

--: brittle Selectors that still work, but look brittle, worst first
-- A locator whose element has drifted from its fingerprint in any of the runs comes first. After
-- that, no ranking that was tried has beaten the locator's length (see docs/healing.md).
WITH reasons AS (
    SELECT package, locator, brittle AS reason, brittle LIKE 'its element has changed%' AS has_drifted,
        row_number() OVER (
            PARTITION BY package, locator
            ORDER BY brittle LIKE 'its element has changed%' DESC, started DESC
        ) = 1 AS is_shown
    FROM span_steps WHERE brittle IS NOT NULL
)
SELECT locator, file || ':' || line AS at, reason, max(steadier) AS steadier
FROM span_steps JOIN reasons USING (package, locator)
WHERE is_shown AND is_latest AND error IS NULL AND NOT is_healed
GROUP BY package, locator, file, line ORDER BY has_drifted DESC, length(locator) DESC, file, line;

--: near_timeout Steps that run close to their timeout
SELECT name AS step, file || ':' || line AS at, count(*) AS uses,
    sum(duration >= 0.7 * timeout) AS close, max(duration) AS slowest_ms, max(timeout) AS timeout_ms
FROM span_steps WHERE error IS NULL AND NOT needed_help AND timeout > 0
GROUP BY package, file, line, name HAVING close > 0 AND max(is_latest)
ORDER BY max(1.0 * duration / timeout) DESC, file, line;

--: failures Failures by page and kind
-- A failed try is counted under the page and the error of its last failed step.
WITH causes AS (
    SELECT s.page, CASE WHEN t.ended THEN coalesce(s.error, 'Other') ELSE 'Killed' END AS kind, r.test
    FROM span_tries t JOIN results r ON r.id = t.result
    LEFT JOIN steps s ON s.try = t.id AND s.number = (
        SELECT max(number) FROM steps WHERE try = t.id AND error IS NOT NULL
    )
    WHERE NOT t.passed
)
SELECT page, kind, count(*) AS failures, count(DISTINCT test) AS tests
FROM causes GROUP BY page, kind ORDER BY failures DESC, page, kind;

--: strategies Healing strategies
SELECT strategy, count(*) AS tried,
    sum(replacement IS NOT NULL AND error IS NULL) AS healed,
    sum(accepted IS 0) AS rejected,
    avg(replacement IS NOT NULL AND error IS NULL AND accepted IS NOT 0) AS success_rate
FROM span_heals GROUP BY strategy ORDER BY success_rate DESC, strategy;

--: reviews Heals in review
SELECT count(*) FILTER (WHERE accepted) AS accepted, count(*) FILTER (WHERE NOT accepted) AS rejected,
    avg(NOT accepted) AS false_heal_rate
FROM decisions WHERE at >= (SELECT min(started) FROM span_results);

--: steps Step durations
WITH ranked AS (
    SELECT name, duration, cume_dist() OVER (PARTITION BY name ORDER BY duration) AS place
    FROM span_steps
)
SELECT name AS step, count(*) AS uses,
    (min(duration) FILTER (WHERE place >= 0.5) + min(duration) FILTER (WHERE place > 0.5)) / 2 AS median_ms,
    min(duration) FILTER (WHERE place >= 0.95) AS p95_ms, sum(duration) AS total_ms
FROM ranked GROUP BY name ORDER BY total_ms DESC, name;

--: tests Test durations
WITH ranked AS (
    SELECT *, cume_dist() OVER (PARTITION BY package, test ORDER BY duration) AS place
    FROM span_results
)
SELECT test, count(*) AS runs,
    (min(duration) FILTER (WHERE place >= 0.5) + min(duration) FILTER (WHERE place > 0.5)) / 2 AS median_ms,
    max(duration) AS slowest_ms, avg(status <> 'failed') AS success_rate,
    avg(status = 'flaky') AS flake_rate
FROM ranked GROUP BY package, test ORDER BY median_ms DESC, test;

--: browsers Browser use
-- Each try adds 1 at its start and -1 at its end, so a running sum gives the tries under way.
WITH changes AS (
    SELECT run, shard, browser_version, started AS at, 1 AS change FROM span_tries
    UNION ALL
    SELECT run, shard, browser_version, started + max(duration, 1), -1 FROM span_tries
), loads AS (
    SELECT browser_version,
        sum(change) OVER (PARTITION BY run, shard, browser_version ORDER BY at, change) AS at_once
    FROM changes
)
SELECT browser_version AS version, count(DISTINCT browser) AS launches, count(*) AS tries,
    sum(contexts) AS contexts,
    (SELECT max(at_once) FROM loads l WHERE l.browser_version = t.browser_version) AS peak_concurrency,
    sum(duration) AS busy_ms
FROM span_tries t WHERE browser IS NOT NULL GROUP BY browser_version ORDER BY max(started) DESC;

--: model Model use
SELECT coalesce(sum(model_calls), 0) AS calls, coalesce(sum(input_tokens), 0) AS input_tokens,
    coalesce(sum(output_tokens), 0) AS output_tokens, coalesce(sum(model_duration), 0) AS total_ms
FROM span_tries;

--: runs Runs, latest first
SELECT run, strftime('%Y-%m-%d %H:%M', min(started) / 1000, 'unixepoch') AS started_utc,
    sum(status = 'passed') AS passed, sum(status = 'healed') AS healed,
    sum(status = 'flaky') AS flaky, sum(status = 'failed') AS failed,
    sum(duration) AS total_ms,
    (SELECT sum(model_calls) FROM span_tries t WHERE t.run = r.run) AS model_calls
FROM span_results r GROUP BY run ORDER BY min(started) DESC;
