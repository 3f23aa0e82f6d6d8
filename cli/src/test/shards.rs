//! Splits a suite into shards that take about the same time, for `cargo mendwright test --shard`.
//!
//! Every shard works out the whole split by itself. The split depends only on the list of tests and
//! on the history of runs, so shards that have the same of both agree.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::Path;

use mendwright::__private::digest;
use mendwright::__private::format::Partition;

use crate::error::{Error, Result};
use crate::history::History;

const MOST_SHARDS: u32 = 1000;

/// The tests that one shard runs.
pub struct ShardPlan {
    pub partition: Partition,
    /// The tests' names within their binaries.
    pub names: Vec<String>,
    /// How many tests of the whole suite have a duration in the history.
    pub timed_count: usize,
}

/// Parses the value of `--shard`, such as `2/3`.
pub fn parse(value: &OsStr) -> Result<Partition> {
    let read = || {
        let (number, total) = value.to_str()?.split_once('/')?;
        let (number, total) = (number.trim().parse().ok()?, total.trim().parse().ok()?);
        let is_valid = (1..=total).contains(&number) && total <= MOST_SHARDS;
        is_valid.then_some(Partition { number, total, plan: None })
    };
    read().ok_or_else(|| Error::Shard { value: value.display().to_string(), most: MOST_SHARDS })
}

/// Returns each test's duration in milliseconds, by its name within its binary. The durations of a
/// test's projects are added up. A history that does not exist yet has no durations.
pub fn durations_in(history: &Path) -> Result<BTreeMap<String, u64>> {
    let mut durations = BTreeMap::new();
    if history.exists() {
        for (title, duration) in History::open(history)?.typical_durations()? {
            let path = title.split(" [").next().unwrap_or_default();
            let name = path.split_once("::").map_or(path, |(_binary, name)| name);
            *durations.entry(name.to_owned()).or_default() += duration;
        }
    }
    Ok(durations)
}

/// Splits the tests `names`, and returns the part of the shard `partition`.
pub fn plan(
    names: &BTreeSet<String>,
    durations: &BTreeMap<String, u64>,
    partition: Partition,
) -> ShardPlan {
    let (mut timed, untimed): (Vec<_>, Vec<_>) =
        names.iter().partition(|name| durations.contains_key(*name));
    timed.sort_by_key(|name| Reverse(durations[*name]));
    let timed_count = timed.len();
    // Each shard's total duration and its tests. The longest test that is left goes to the shard
    // that has the least to do.
    let mut shards = vec![(0, Vec::new()); partition.total as usize];
    for name in timed {
        if let Some((total, tests)) = shards.iter_mut().min_by_key(|(total, _)| *total) {
            *total += durations[name].max(1);
            tests.push(name.clone());
        }
    }
    // A test with no duration may be a new browser test or a quick unit test, so those tests are
    // dealt out in turn. The last shard starts, since the first got the longest test.
    for (name, index) in untimed.into_iter().zip((0..shards.len()).rev().cycle()) {
        shards[index].1.push(name.clone());
    }
    let mut split = Vec::from_iter(shards.into_iter().map(|(_, tests)| tests));
    split.iter_mut().for_each(|tests| tests.sort());
    let plan =
        u64::from_str_radix(&digest(serde_json::json!(split).to_string().as_bytes()), 16).ok();
    let names = split.swap_remove(partition.number as usize - 1);
    ShardPlan { partition: Partition { plan, ..partition }, names, timed_count }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plans(durations: &[(&str, u64)], untimed: &[&str], total: u32) -> Vec<ShardPlan> {
        let durations = BTreeMap::from_iter(durations.iter().map(|(it, ms)| (it.to_string(), *ms)));
        let names =
            durations.keys().cloned().chain(untimed.iter().map(|it| it.to_string())).collect();
        let shard = |number| plan(&names, &durations, Partition { number, total, plan: None });
        (1..=total).map(shard).collect()
    }

    #[test]
    fn one_long_test_gets_a_shard_to_itself_and_new_tests_are_dealt_out() {
        let plans = plans(&[("a", 30), ("b", 90), ("c", 30), ("d", 30)], &["x", "y"], 2);
        assert_eq!(plans[0].names, ["b", "y"]);
        assert_eq!(plans[1].names, ["a", "c", "d", "x"]);
        assert_eq!(plans[0].partition.plan, plans[1].partition.plan);
    }

    #[test]
    fn another_split_has_another_digest() {
        let digest =
            |b| plans(&[("a", 30), ("b", b), ("c", 30)], &[], 2)[0].partition.plan.unwrap();
        assert_eq!(digest(90), digest(95));
        assert_ne!(digest(90), digest(10));
    }

    #[test]
    fn a_shard_outside_its_total_is_refused() {
        assert_eq!(parse("2/3".as_ref()).unwrap().number, 2);
        for value in ["0/3", "4/3", "1/0", "3", "", "a/b", "1/4000000000"] {
            assert!(parse(value.as_ref()).is_err(), "{value}");
        }
    }
}
