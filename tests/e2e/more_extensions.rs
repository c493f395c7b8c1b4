//! The real Pi with the real extensions for MCP servers, prompt templates and previews.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use rig::moshi::Moshi;
use rig::pi::{Model, package};
use rig::world::{Pane, World, repository, wait_for, wait_until};
use serde_json::{Value, json};

use crate::pi::{expect, open_pi_with, plain_turn, with_pi};
use crate::*;

const TEMPLATES: &str = "pi-prompt-template-model";

/// The phone is how a finish that came and went is seen.
fn with_phone() -> (World, Model, Moshi) {
    let world = empty();
    // Otherwise `pi-mcp-adapter` uses the keyring of whoever runs the tests.
    world.set("PI_MCP_ADAPTER_TEST_AUTH_STORE", "memory");
    let (world, model) = with_pi(world);
    let moshi = Moshi::listen(&world.path("moshi.sock"), true);
    world.script("bin/moshi-hook", r#"echo '{"paired":true}'"#);
    world.script("bin/xdg-open", r#"echo "$1" >~/page"#);
    world.gentle(&["moshi", "enable"]).ok();
    (world, model, moshi)
}

fn finishes(moshi: &Moshi) -> usize {
    moshi.envelopes().iter().filter(|envelope| envelope["eventName"] == "AgentEnd").count()
}

#[track_caller]
fn expect_one_done(pane: &Pane<'_>, moshi: &Moshi) {
    expect(pane, "done", "idle");
    wait_for(1, || finishes(moshi));
    assert!(!format!("{:?}{}", moshi.envelopes(), pane.record()["tokens"]).contains("private"));
}

/// A shell command that says that it has started, and ends when the test releases `name`.
fn held(name: &str) -> String {
    format!("touch ~/{name}-started; until test -e ~/signals/{name} || ! test -d ~; do sleep 0.05; done")
}

fn open_mcp_pi(world: &World, server: Value) -> Pane<'_> {
    world.write(".pi/agent/mcp.json", json!({ "mcpServers": { "desk": server } }).to_string());
    open_pi_with(world, &[package("pi-mcp-adapter")])
}

#[test]
fn an_approval_of_pi_mcp_adapter_and_a_servers_own_question_read_ask_and_the_call_reads_gentle() {
    let (world, model, moshi) = with_phone();
    let node = repository().join("node_modules/node/bin/node");
    let script = repository().join("tests/hosts/mcp-server.mjs");
    let pane = open_mcp_pi(&world, json!({ "command": node, "args": [script], "approveTools": true }));
    pane.enter("book");
    model.asked().call(&[("a", "mcp", json!({ "server": "desk", "tool": "desk_book" }))]);
    for question in ["Allow once", "MCP Input Request"] {
        pane.wait_screen(question);
        expect(&pane, "ask", "blocked");
        pane.send("\r");
    }
    expect(&pane, "gentle", "working");
    world.release("mcp");
    let asked = model.asked();
    assert!(asked.body.contains("It is booked."));
    asked.say("Booked.");
    expect_one_done(&pane, &moshi);
}

/// An MCP server on loopback that wants a sign-in, and is its own OAuth server. Returns its address.
fn serve_sign_in() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let own = address.clone();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            answer_sign_in(stream, &own);
        }
    });
    address
}

fn answer_sign_in(mut stream: TcpStream, address: &str) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut request = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut request).ok()?;
    let (status, body) = match head.first()?.split(' ').nth(1)? {
        "/mcp" => (401, json!({})),
        "/.well-known/oauth-protected-resource/mcp" => {
            (200, json!({ "resource": format!("{address}/mcp"), "authorization_servers": [address] }))
        }
        "/.well-known/oauth-authorization-server" => {
            let metadata = json!({
                "issuer": address, "authorization_endpoint": format!("{address}/authorize"),
                "token_endpoint": format!("{address}/token"), "registration_endpoint": format!("{address}/register"),
                "response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"],
            });
            (200, metadata)
        }
        "/register" => {
            let client: Value = serde_json::from_str(&request).ok()?;
            (201, json!({ "client_id": "pi", "redirect_uris": client["redirect_uris"] }))
        }
        "/token" => (200, json!({ "access_token": "private", "token_type": "Bearer" })),
        _ => (404, json!({})),
    };
    write!(stream, "HTTP/1.1 {status} X\r\ncontent-type: application/json\r\nconnection: close\r\n\r\n{body}")
        .ok()
}

/// Leaves the model's next request unanswered, and returns the address to which the browser goes back.
fn start_sign_in<'a>(world: &'a World, model: &Model) -> (Pane<'a>, String) {
    let pane = open_mcp_pi(world, json!({ "url": format!("{}/mcp", serve_sign_in()), "auth": "oauth" }));
    pane.enter("sign in");
    model.asked().call(&[("a", "mcp", json!({ "action": "auth-start", "server": "desk" }))]);
    let page = wait_until("the page", || world.read("page"), |page| page.ends_with('\n'));
    let parameter = |name| page.trim().split(['?', '&']).find_map(|pair| pair.strip_prefix(name)).unwrap();
    let callback = parameter("redirect_uri=").replace("%3A", ":").replace("%2F", "/");
    assert!(callback.starts_with("http://localhost:") || callback.starts_with("http://127.0.0.1:"));
    (pane, format!("{callback}?code=granted&state={}", parameter("state=")))
}

#[test]
fn a_sign_in_of_pi_mcp_adapter_reads_ask_from_the_end_of_the_run_until_the_browser_comes_back() {
    let (world, model, moshi) = with_phone();
    let (pane, callback) = start_sign_in(&world, &model);
    let asked = model.asked();
    expect(&pane, "gentle", "working");
    asked.say("Please sign in.");
    expect(&pane, "ask", "blocked");

    world.sh(&format!("curl -fsS '{callback}'"));
    let woken = model.asked();
    assert!(woken.body.contains("authentication completed"));
    expect(&pane, "gentle", "working");
    assert_eq!(finishes(&moshi), 0);
    woken.say("You are signed in.");
    expect_one_done(&pane, &moshi);
}

#[test]
fn a_sign_in_that_the_user_passes_over_with_a_new_prompt_reads_ask_no_more() {
    let (world, model, moshi) = with_phone();
    let (pane, _) = start_sign_in(&world, &model);
    model.asked().say("Please sign in.");
    expect(&pane, "ask", "blocked");
    plain_turn(&pane, &model, "never mind");
    expect_one_done(&pane, &moshi);
}

fn template(world: &World, name: &str, settings: &str) {
    world.write(format!(".pi/agent/prompts/{name}.md"), format!("---\n{settings}\n---\nprivate {name}\n"));
}

#[test]
fn a_templates_script_reads_gentle_before_the_model_is_asked_and_alone_is_no_finish() {
    let (world, model, moshi) = with_phone();
    template(&world, "alone", &format!("run: {}\nhandoff: never", held("alone")));
    template(&world, "check", &format!("run: {}\nhandoff: always", held("check")));
    let pane = open_pi_with(&world, &[package(TEMPLATES)]);
    pane.enter("/alone now");
    wait_for(true, || world.path("alone-started").exists());
    expect(&pane, "gentle", "working");
    world.release("alone");
    expect(&pane, "idle", "idle");

    pane.enter("/check now");
    expect(&pane, "gentle", "working");
    world.release("check");
    model.asked().say("It passed.");
    expect_one_done(&pane, &moshi);
}

fn chain_with_a_delegate(command: &str) {
    let (world, model, moshi) = with_phone();
    template(&world, "plan", "model: scripted");
    template(&world, "search", "model: scripted\nsubagent: scout");
    template(&world, "both", "chain: plan -> search");
    let pane = open_pi_with(&world, &[package("pi-subagents"), package(TEMPLATES)]);
    pane.enter(command);
    model.asked_about("private plan").say("Planned.");
    let child = model.asked_about("private search");
    expect(&pane, "scout", "working");
    child.say("Found it.");
    let woken = model.asked_about("private plan");
    expect(&pane, "gentle", "working");
    assert_eq!(finishes(&moshi), 0);
    woken.say("It is found.");
    expect_one_done(&pane, &moshi);
}

#[test]
fn a_chain_of_templates_reads_as_its_delegates_role_and_then_done_once() {
    chain_with_a_delegate("/both now");
}

#[test]
fn a_typed_chain_of_templates_reads_as_its_delegates_role_and_then_done_once() {
    chain_with_a_delegate("/chain-prompts plan -> search");
}

#[test]
fn a_template_that_loops_reads_done_only_after_its_last_round() {
    let (world, model, moshi) = with_phone();
    template(&world, "polish", "model: scripted");
    let pane = open_pi_with(&world, &[package(TEMPLATES)]);
    pane.enter("/polish --loop 3 --no-converge");
    for _ in 0..3 {
        let asked = model.asked();
        expect(&pane, "gentle", "working");
        assert_eq!(finishes(&moshi), 0);
        asked.say("Polished.");
    }
    expect_one_done(&pane, &moshi);
}

#[test]
fn esc_in_a_template_or_in_its_delegate_reads_idle() {
    let (world, model, moshi) = with_phone();
    template(&world, "plan", "model: scripted");
    template(&world, "search", "model: scripted\nsubagent: scout");
    let pane = open_pi_with(&world, &[package("pi-subagents"), package(TEMPLATES)]);
    for (name, row) in [("plan", "gentle"), ("search", "scout")] {
        pane.enter(&format!("/{name} now"));
        let _never_answered = model.asked_about(&format!("private {name}"));
        expect(&pane, row, "working");
        pane.send("\x1b");
        expect(&pane, "idle", "idle");
    }
    assert_eq!(finishes(&moshi), 0);
}

#[test]
fn a_slow_export_of_pi_markdown_preview_reads_gentle_and_a_preview_that_waited_for_the_run_is_no_question() {
    let (world, model, moshi) = with_phone();
    // A browser is started only after `pandoc` has succeeded, and this one never does.
    let pandoc = |name| world.script("bin/pandoc", &format!("cat >/dev/null; {}; exit 1", held(name)));
    pandoc("export");
    let pane = open_pi_with(&world, &[package("pi-markdown-preview")]);
    pane.enter("export");
    let export = json!({ "format": "html", "source": "markdown", "markdown": "# private" });
    model.asked().call(&[("a", "preview_export", export)]);
    wait_for(true, || world.path("export-started").exists());
    pane.enter("/preview --terminal");
    expect(&pane, "gentle", "working");
    world.release("export");
    // The key that sent the command must be too old to explain the dialog.
    model.asked().call(&[("b", "bash", json!({ "command": held("bash") }))]);
    pane.wait_screen("Elapsed 1");
    world.release("bash");
    let asked = model.asked();
    pandoc("preview");
    asked.say("It cannot be exported.");
    pane.wait_screen("Rendering markdown");
    expect_one_done(&pane, &moshi);
    world.release("preview");
    pane.wait_screen("Preview failed");
    assert!(moshi.envelopes().iter().all(|envelope| envelope["eventName"] != "PermissionRequest"));
}

#[test]
fn another_extensions_question_at_the_end_of_a_run_still_reads_ask_beside_pi_markdown_preview() {
    let (world, model) = with_pi(empty());
    let source = r#"export default (pi) => pi.on("agent_settled", (_event, ctx) => {
      ctx.ui.custom(() => ({ render: () => ["A question"], invalidate() {} }));
    });"#;
    let asker = world.write("ask.ts", source).display().to_string();
    let pane = open_pi_with(&world, &[package("pi-markdown-preview"), asker]);
    pane.enter("work");
    model.asked().say("All good.");
    expect(&pane, "ask", "blocked");
}
