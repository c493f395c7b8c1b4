//! `SIM_SEEDS=a..b` or `SIM_SEEDS=a,b,c` chooses the seeds of a simulation, and `SIM_NARRATE=1` prints all that happens in
//! them. A lone seed is always narrated.

use std::panic::catch_unwind;

/// `scenario` is given a seed, and whether to narrate it.
pub fn for_each_seed(scenario: fn(u64, bool)) {
    let seeds = std::env::var("SIM_SEEDS").unwrap_or_else(|_| "0..400".to_owned());
    let seeds: Vec<u64> = match seeds.split_once("..") {
        Some((from, to)) => (from.parse().unwrap()..to.parse().unwrap()).collect(),
        None => seeds.split(',').map(|seed| seed.trim().parse().unwrap()).collect(),
    };
    let narrates = seeds.len() == 1 || std::env::var("SIM_NARRATE").is_ok_and(|it| it == "1");
    let mut failed = Vec::new();
    for seed in seeds {
        if catch_unwind(|| scenario(seed, narrates)).is_err() {
            eprintln!("That was seed {seed}.");
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "these seeds failed, and SIM_SEEDS=n narrates one: {failed:?}");
}
