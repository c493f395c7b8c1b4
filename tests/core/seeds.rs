//! `SIM_SEEDS=a..b` or `SIM_SEEDS=a,b,c` chooses the seeds of a simulation, and `SIM_NARRATE=1` prints all that happens in
//! them. A lone seed is always narrated.

use std::panic::catch_unwind;

/// `scenario` is given a seed, and whether to narrate it. By default the seeds are the first 400, and `rare` ones that
/// show what none of those does.
pub fn for_each_seed(rare: &[u64], scenario: fn(u64, bool)) {
    let chosen = std::env::var("SIM_SEEDS").ok();
    let seeds: Vec<u64> = match chosen.as_deref().map(|seeds| (seeds, seeds.split_once(".."))) {
        Some((_, Some((from, to)))) => (from.parse().unwrap()..to.parse().unwrap()).collect(),
        Some((seeds, None)) => seeds.split(',').map(|seed| seed.trim().parse().unwrap()).collect(),
        None => (0..400).chain(rare.iter().copied()).collect(),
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
