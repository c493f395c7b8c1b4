//! The keys that we choose, and their block.

use gentle_status::edit::config::Config;
use gentle_status::edit::config::keys::Keys;
use gentle_status::style::Style;

fn parse(text: &str) -> Keys<'_> {
    Keys::parse(text.as_bytes()).unwrap()
}

fn proposed(text: &str) -> String {
    let keys: Vec<String> = parse(text).proposal().into_iter().map(|binding| binding.key).collect();
    keys.join(" ").replace("prefix+", "")
}

#[test]
fn a_key_that_is_taken_in_any_form_or_spelling_is_passed_over() {
    let cases = [
        ("", "a shift+a i u y"),
        ("[keys]\nzoom = 'prefix+a'", "m shift+a i u y"),
        ("keys.zoom = ['ctrl+z', ' prefix+ i ']", "a shift+a m u y"),
        ("keys = { zoom = 'prefix+A' }", "a m i u y"),
        ("[keys]\ngoto = 'prefix+a+SHIFT'", "a m i u y"),
        ("[keys]\ncommand = [{ key = ['prefix+u', 'prefix+y'], command = 'top' }]", "a shift+a i m f"),
        ("[[keys.command]]\nkey = 'prefix+a'\ncommand = 'top'", "m shift+a i u y"),
        ("[keys]\nprefix = 'ctrl+a'\nzoom = 'prefix+ctrl+i'\n# goto = 'prefix+u'", "a shift+a i u y"),
        (
            "[[keys.command]]\nkey = 'f5'\ncommand = '~/.local/bin/gentle-status board --popup'",
            "a shift+a u y",
        ),
    ];
    for (config, keys) in cases {
        assert_eq!(proposed(config), keys, "{config}");
    }
}

#[test]
fn with_every_key_taken_none_is_bound() {
    let spelt = |modifier| "aiuymf".chars().map(move |letter| format!("prefix+{modifier}{letter}"));
    let all: Vec<String> = ["", "shift+", "Meta+"].into_iter().flat_map(spelt).collect();
    let config = format!("keys.zoom = {all:?}");
    assert_eq!((proposed(&config), parse(&config).add()), (String::new(), Some(config.clone())));
}

#[test]
fn the_keys_and_the_rows_come_out_in_either_order_and_give_back_the_same_bytes() {
    let add_rows = |text: &str| Config::parse(text.as_bytes()).unwrap().apply(Style::default()).unwrap();
    let remove_rows = |text: &str| Config::parse(text.as_bytes()).unwrap().remove().unwrap();
    let add_keys = |text: &str| parse(text).add().unwrap();
    let remove_keys = |text: &str| parse(text).remove().unwrap();
    for original in
        ["", "\n", "\u{feff}", "a = 1", "[keys]\r\nzoom = 'prefix+a'\r\n", "keys.prefix = 'f1'\n\n"]
    {
        for both in [add_keys(&add_rows(original)), add_rows(&add_keys(original))] {
            assert_eq!(remove_keys(&remove_rows(&both)), original);
            assert_eq!(remove_rows(&remove_keys(&both)), original);
        }
    }
}

#[test]
fn a_changed_key_goes_with_the_block_and_what_is_not_ours_does_not() {
    let added = parse("[theme]\n").add().unwrap();
    assert_eq!(parse(&added.replace("prefix+i", "f5")).remove().unwrap(), "[theme]\n");
    let touched = added.replacen("[[keys", "name = 'nord'\n[[keys", 1);
    assert_eq!(parse(&touched).remove().unwrap(), "[theme]\nname = 'nord'\n");
    assert!(parse(&added.replace("herdr-gentle-shell.board", "top")).remove().is_err());
}

#[test]
fn an_inline_list_of_commands_gets_lines_that_fit_into_it() {
    let config = "[keys]\ncommand = [{ key = 'prefix+a', command = 'top' }]\n";
    assert_eq!(parse(config).add(), None);
    let pasted = config.replace("= [", &format!("= [{}", parse(config).snippet().lines));
    assert_eq!(
        parse(&pasted).bound_keys(),
        ["prefix+m", "prefix+shift+a", "prefix+i", "prefix+u", "prefix+y"]
    );
}
