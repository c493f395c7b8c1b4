//! Our single lines in Herdr's config: the summary in the tab bar, and the switch for toasts.

use gentle_status::edit::config::summary::TabBar;
use gentle_status::edit::config::toasts::Toasts;

fn parse(text: &str) -> TabBar<'_> {
    TabBar::parse(text.as_bytes()).unwrap()
}

#[test]
fn the_summary_fits_any_config_and_its_removal_gives_back_the_same_bytes() {
    for original in [
        "",
        "\u{feff}",
        "a = 1",
        "[ui] # mine",
        "[ui] \n",
        "a = 1\n\n[ui]\n# sidebar_width = 30\n",
        "[ui]\n",
        "[ui]\r\nmouse = true\r\n",
        "[ui.toast]\ndelivery = 'herdr'\n",
        "ui.mouse = true\n[keys]\n",
        "[ui]\ntab_bar_right = []\n",
        "[ui]\ntab_bar_right = [\n  # the time\n  { type = 'datetime' },\n]\n",
        "ui = { tab_bar_right = [{ type = 'hostname' }] }\n",
    ] {
        let added = parse(original).add().unwrap_or_else(|| panic!("no room in {original:?}"));
        assert!(parse(&added).has_our_summary() && !parse(original).has_any_summary(), "{added}");
        assert_eq!(parse(&added).remove().as_deref(), Some(original));
    }
}

#[test]
fn a_summary_of_the_users_is_not_ours_and_ours_stays_once_they_have_changed_it() {
    let users = parse("[ui]\ntab_bar_right = [{ type = 'command', command = 'gentle-status summary' }]");
    assert!(users.has_any_summary() && !users.has_our_summary());
    let changed = parse("").add().unwrap().replace("= 2", "= 5");
    assert_eq!((parse(&changed).remove(), parse("ui = { mouse = true }").add()), (None, None));
}

#[test]
fn toasts_are_switched_on_in_any_config_that_has_no_setting_and_removal_gives_back_the_same_bytes() {
    fn toasts(text: &str) -> Toasts<'_> {
        Toasts::parse(text.as_bytes()).unwrap()
    }
    for original in [
        "",
        "\u{feff}a = 1",
        "[ui]\r\nmouse = true\r\n",
        "[ui.toast]\n# delivery = 'off'\n[keys]\n",
        "[ui]\ntoast.delay_seconds = 2\n",
        "ui.toast.delay_seconds = 2\n[keys]\n",
        "[ui.toast.herdr]\nposition = 'top-left'\n",
    ] {
        let added = toasts(original).switch_on().unwrap_or_else(|| panic!("no room in {original:?}"));
        assert_eq!(
            (toasts(&added).are_on(), toasts(&added).remove().as_deref()),
            (Some(true), Some(original))
        );
    }
    for users in
        ["[ui.toast]\ndelivery = 'off'", "[ui.toast]\nenabled = false", "[ui.toast]\ndelivery = \"herdr\""]
    {
        assert_eq!((toasts(users).switch_on(), toasts(users).remove()), (None, None));
    }
}
