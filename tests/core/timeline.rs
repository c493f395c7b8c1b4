//! The timeline file, as other releases read and write it.

use gentle_status::stored::timeline;
use serde_json::{Value, json};

#[test]
fn a_pane_with_no_known_terminal_is_saved_as_earlier_releases_saved_it() {
    let period =
        json!({ "standing": "ask", "session": null, "episode": null, "since": 1, "from_producer": false });
    let entry = json!({ "pane": "w1:p1", "terminal": "", "stretch": period, "viewed": null });
    let file = json!({ "version": 1, "panes": [entry] });

    let entries = timeline::parse(file.to_string().as_bytes());
    assert_eq!(entries[0].place.terminal, None);
    assert_eq!(serde_json::from_slice::<Value>(&timeline::format(&entries)).unwrap(), file);
}
