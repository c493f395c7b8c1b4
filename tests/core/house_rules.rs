//! Rules about the source itself. That the cores are pure is checked by clippy; see `clippy.toml`.

mod imports;
mod links;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use rig::world::repository;

use crate::house_rules::imports::{Imports, circles, of_rust, of_typescript, paths_in, sources, top_of};
use crate::house_rules::links::broken_links;

/// Each top-level module or folder, and those that it may import.
type Layers = &'static [(&'static str, &'static [&'static str])];

const CORES: Layers = &[
    ("time", &[]),
    ("text", &[]),
    ("token", &["time", "text"]),
    ("style", &["token"]),
    ("wire", &["time", "text", "token"]),
    ("delivery", &["time", "wire"]),
    ("subscription", &["time"]),
    ("stored", &["time", "text", "token", "style", "wire"]),
    ("channel", &["time", "text", "token", "wire", "stored"]),
    ("row", &["time", "text", "token", "wire", "stored"]),
    ("inbox", &["time", "token", "wire", "stored", "row"]),
    ("producer", &["time", "channel", "text", "token", "wire", "stored"]),
    (
        "agent",
        &["time", "channel", "text", "token", "style", "wire", "stored", "row", "inbox", "subscription"],
    ),
    (
        "daemon",
        &["time", "text", "token", "wire", "delivery", "stored", "row", "inbox", "agent", "subscription"],
    ),
    ("output", &["time", "text", "token", "style", "wire", "stored", "inbox", "agent"]),
    (
        "board",
        &["time", "channel", "text", "token", "style", "wire", "stored", "inbox", "agent", "retry", "fleet"],
    ),
    ("retry", &["time", "wire", "channel", "inbox", "agent"]),
    ("wait", &["time", "channel", "text", "token", "wire", "stored", "inbox", "agent"]),
    ("notice", &["time", "text", "wire", "stored", "inbox", "agent", "output"]),
    ("fleet", &["time", "text", "wire", "stored", "channel", "agent", "output"]),
    ("opener", &["time", "text", "token", "wire", "stored", "wait"]),
    ("edit", &["text", "token", "style", "wire"]),
];

/// These may also import every core.
const DRIVERS: Layers =
    &[("host", &["sys"]), ("run", &["sys", "host"]), ("cmd", &["sys", "host", "run"]), ("main", &["cmd"])];

/// The library's root only declares the modules.
const OTHERS: Layers = &[("sys", &["time"]), ("lib", &[])];

const EXTENSION: Layers = &[
    ("common", &[]),
    ("adapters", &["common"]),
    ("session", &["common", "adapters"]),
    ("opener", &["common", "adapters"]),
    ("customize", &["common"]),
    ("register", &["common", "session", "opener", "customize"]),
    ("index", &["register"]),
];

/// What is in `cmd` and is no command.
const SHARED_BY_COMMANDS: [&str; 7] = ["choices", "cli", "out", "plan", "prompt", "remote", "several"];

type Allowed = BTreeMap<&'static str, Vec<&'static str>>;

fn allowed_by(layers: Layers) -> Allowed {
    layers.iter().map(|(name, below)| (*name, below.to_vec())).collect()
}

fn wrong_imports(imports: &Imports, allowed: &Allowed) -> Vec<String> {
    let present: BTreeSet<&str> = imports.keys().map(|file| top_of(file)).collect();
    assert_eq!(present, allowed.keys().copied().collect(), "the table of layers is out of date");
    let mut wrong = Vec::new();
    for (file, imported) in imports {
        for other in imported {
            if top_of(other) != top_of(file) && !allowed[top_of(file)].contains(&top_of(other)) {
                wrong.push(format!("{file} imports {other}"));
            }
        }
    }
    wrong
}

#[track_caller]
fn assert_none(violations: impl IntoIterator<Item = String>) {
    let violations = Vec::from_iter(violations);
    assert!(violations.is_empty(), "\n{}", violations.join("\n"));
}

#[test]
fn each_module_imports_only_the_layers_below_it() {
    let mut allowed = allowed_by(DRIVERS);
    for below in allowed.values_mut() {
        below.extend(CORES.iter().map(|(name, _)| *name));
    }
    allowed.extend(allowed_by(CORES));
    allowed.extend(allowed_by(OTHERS));
    assert_none(wrong_imports(&of_rust(&sources("src", "rs")), &allowed));
}

#[test]
fn each_folder_of_the_extension_imports_only_the_layers_below_it() {
    assert_none(wrong_imports(&of_typescript(&sources("extensions", "ts")), &allowed_by(EXTENSION)));
}

#[test]
fn the_layers_themselves_form_no_circle() {
    for layers in [CORES, DRIVERS, EXTENSION] {
        let names = |below: &[&str]| below.iter().map(|name| (*name).to_owned()).collect();
        assert_none(circles(
            &layers.iter().map(|(name, below)| ((*name).to_owned(), names(below))).collect(),
        ));
    }
}

#[test]
fn no_rust_files_import_each_other_in_a_circle() {
    assert_none(circles(&of_rust(&sources("src", "rs"))));
}

#[test]
fn no_files_of_the_extension_import_each_other_in_a_circle() {
    assert_none(circles(&of_typescript(&sources("extensions", "ts"))));
}

#[test]
fn a_circle_is_found_however_its_imports_are_written() {
    let files = |list: &[(&str, &str)]| list.iter().map(|it| (it.0.to_owned(), it.1.to_owned())).collect();
    let rust = files(&[
        ("lib.rs", "mod a;\nmod c;"),
        ("a/mod.rs", "mod b;\nmod d;\npub use b::Inner as B;"),
        ("a/b.rs", "use super::{\n    d::{self, D},\n};"),
        ("a/d.rs", "// use crate::a::B;\nfn d() { crate::c::run() }"),
        ("c.rs", "use std::fmt;\nuse crate::a::B;"),
    ]);
    assert_eq!(Vec::from_iter(circles(&of_rust(&rust))), ["a/b.rs -> a/d.rs -> c.rs -> a/b.rs"]);
    let typescript = files(&[
        ("a/b.ts", r#"import type { C } from "../c.ts";"#),
        ("c.ts", r#"await import("./a/b.ts");"#),
    ]);
    assert_eq!(Vec::from_iter(circles(&of_typescript(&typescript))), ["a/b.ts -> c.ts -> a/b.ts"]);
}

fn command_of(file: &str) -> Option<&str> {
    let name = top_of(file.strip_prefix("cmd/")?);
    if name == "mod" || SHARED_BY_COMMANDS.contains(&name) { None } else { Some(name) }
}

#[test]
fn only_the_command_table_imports_a_command() {
    let mut wrong = Vec::new();
    for (file, imported) in of_rust(&sources("src", "rs")) {
        for other in imported.iter().filter(|other| command_of(other).is_some()) {
            if file != "cmd/mod.rs" && command_of(other) != command_of(&file) {
                wrong.push(format!("{file} imports {other}"));
            }
        }
    }
    assert_none(wrong);
}

#[test]
fn no_module_holds_more_than_a_quarter_of_the_source() {
    let sources = sources("src", "rs");
    let mut lines: BTreeMap<&str, usize> = BTreeMap::new();
    for (file, text) in &sources {
        *lines.entry(top_of(file)).or_default() += text.lines().count();
    }
    let total: usize = lines.values().sum();
    let too_large = lines.iter().filter(|(_, count)| **count * 4 > total);
    assert_none(too_large.map(|(module, count)| format!("{module} has {count} of {total} lines")));
}

/// Clippy can forbid a function or a type, but not a whole crate.
#[test]
fn only_sys_uses_the_crates_that_make_system_calls() {
    let mut wrong = BTreeSet::new();
    for (file, text) in sources("src", "rs") {
        for path in paths_in(&text) {
            if top_of(&file) != "sys" && ["rustix", "signal_hook"].contains(&path.parts[0].as_str()) {
                wrong.insert(format!("{file} uses {}", path.parts[0]));
            }
        }
    }
    assert_none(wrong);
}

#[test]
fn only_one_file_reads_the_environment_and_none_starts_a_thread() {
    for (file, text) in sources("src", "rs") {
        assert!(file == "host/env/mod.rs" || !text.contains("env::var"), "{file}");
        assert!(!text.contains("thread::spawn"), "{file}");
    }
}

/// The entry file loads everything else, and the table of adapters holds loaders that are run in turn.
#[test]
fn the_extensions_lazy_imports_take_turns() {
    let is_out_of_turn = |line: &&str| line.contains("await import(") && !line.contains("async () => (await");
    let mut files = sources("extensions", "ts");
    files.remove("index.ts");
    assert_none(files.iter().flat_map(|(file, source)| {
        source.lines().filter(is_out_of_turn).map(move |line| format!("{file}: {line}"))
    }));
}

#[test]
fn the_manual_names_every_variable_that_is_read() {
    let read = |name: &str| fs::read_to_string(repository().join(name)).unwrap();
    let (source, manual) =
        (sources("src/host/env", "rs").into_values().collect::<String>(), read("docs/commands.md"));
    for variable in source.split('"').filter(|word| word.starts_with("GENTLE_") && !word.contains(['`', ' ']))
    {
        assert!(manual.contains(&format!("`{variable}`")), "{variable}");
    }
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_a_heading() {
    let mut pages = Vec::from_iter(sources("docs", "md").into_keys().map(|name| format!("docs/{name}")));
    pages.extend(["README.md", "DESIGN.md"].map(str::to_owned));
    let mut broken = Vec::new();
    for name in pages {
        let path = repository().join(&name);
        let links = broken_links(path.parent().unwrap(), &fs::read_to_string(&path).unwrap());
        broken.extend(links.iter().map(|link| format!("{name} links to {link}")));
    }
    assert_none(broken);
}

#[test]
fn a_link_to_a_missing_file_or_heading_is_found() {
    let page = "# A `b`, c\n[1](#a-b-c) [2](#d) [3](gone.md) [4](DESIGN.md#design) [5](DESIGN.md#gone)\n\
                ```sh\n# d\n[6](in-code.md)\n```\n[7](https://example.org) [8](after.md)";
    assert_eq!(broken_links(repository(), page), ["#d", "gone.md", "DESIGN.md#gone", "after.md"]);
}
