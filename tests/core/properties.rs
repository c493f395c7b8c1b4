//! The fuzz targets' properties, on seeded mutations of their seed inputs.

#[path = "../../fuzz/src/lib.rs"]
mod checks;

use fastrand::Rng;
use rig::world::repository;

const MUTANTS: u64 = 3000;

fn mutate(rng: &mut Rng, seeds: &[Vec<u8>]) -> Vec<u8> {
    let mut input = seeds[rng.usize(..seeds.len())].clone();
    for _ in 0..rng.usize(..4) {
        let (at, donor) = (rng.usize(..=input.len()), &seeds[rng.usize(..seeds.len())]);
        let from = rng.usize(..donor.len());
        let inserted = match rng.u8(..4) {
            0 => vec![rng.u8(..)],
            1 => vec![*rng.choice(b"09:,\"\\[]{}#=. \r\n").unwrap()],
            2 => donor[from..donor.len().min(from + rng.usize(..80))].to_vec(),
            _ => Vec::new(),
        };
        input.splice(at..input.len().min(at + rng.usize(..3)), inserted);
    }
    input
}

macro_rules! targets {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            let files = std::fs::read_dir(repository().join("fuzz/seeds").join(stringify!($name))).unwrap();
            let mut seeds: Vec<Vec<u8>> = files.flatten().map(|file| std::fs::read(file.path()).unwrap()).collect();
            seeds.sort();
            for input in seeds.clone().into_iter().chain((0..MUTANTS).map(|seed| mutate(&mut Rng::with_seed(seed), &seeds))) {
                assert!(std::panic::catch_unwind(|| checks::$name(&input)).is_ok(), "on input: {}", input.escape_ascii());
            }
        }
    )*};
}

targets!(
    token_grammar,
    fact_stream,
    herdr_wire,
    presence_files,
    proc_files,
    config_edit,
    settings_edit,
    state_files,
    channel_lines,
    link_lines
);
