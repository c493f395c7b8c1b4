//! The lines that the extension sends, for scripting a session without a Pi. `tests/e2e/lines.rs` holds them to
//! what it sends from a real one.

use serde_json::{Value, json};

pub const WORKER: &str = "gentle-ai-worker";
pub const EXPLORER: &str = "gentle-ai-explore";
pub const VERIFIER: &str = "gentle-ai-verify";

pub fn bare(kind: &str) -> Value {
    json!({ "type": kind })
}

pub fn session_file(session: &str) -> String {
    format!("/home/user/sessions/{session}.jsonl")
}

pub fn start(session: &str, reason: &str) -> Value {
    json!({
        "type": "start", "protocol": 2, "reason": reason, "session_id": session,
        "session_file": session_file(session), "cwd": "/home/user/project", "host": { "idle": true },
    })
}

pub fn turn() -> Value {
    bare("agent_start")
}

/// The user sends a prompt to an idle Pi, and a run takes it.
pub fn prompt() -> Vec<Value> {
    [entered(), prompt_taken()].concat()
}

pub fn key() -> Value {
    bare("key")
}

pub fn pasted() -> Vec<Value> {
    vec![with(key(), json!({ "does": "paste" }))]
}

/// An input that the user has entered, as its message names it too.
pub fn users_input() -> Value {
    json!({ "source": "interactive", "timing": { "key_ms": 1 } })
}

pub fn extensions_input() -> Value {
    json!({ "source": "extension", "timing": {} })
}

/// The user's Enter, and the input that Pi makes of it.
pub fn entered() -> Vec<Value> {
    vec![with(key(), json!({ "does": "submit" })), with(bare("input"), users_input())]
}

pub fn heard(input: Value) -> Value {
    json!({ "type": "user_message", "input": input })
}

pub fn prompt_taken() -> Vec<Value> {
    vec![turn(), heard(users_input())]
}

pub fn woken() -> Vec<Value> {
    vec![with(bare("input"), extensions_input()), turn(), heard(extensions_input())]
}

pub fn failed_with(status: u16) -> Value {
    with(reply("error"), json!({ "cause": status.to_string(), "provider": "mock" }))
}

pub fn connection_lost() -> Value {
    with(reply("error"), json!({ "cause": "network", "provider": "mock" }))
}

pub fn escaped() -> Vec<Value> {
    let told = json!({ "type": "abort", "timing": { "key_ms": 0, "stop_key_ms": 0, "prompt_ms": 5000 } });
    vec![with(key(), json!({ "does": "interrupt" })), told, reply("aborted"), settled_as_aborted()]
}

/// The last key was the Enter that sent the prompt.
pub fn aborted_with_no_key() -> Vec<Value> {
    vec![
        json!({ "type": "abort", "timing": { "key_ms": 201, "stop_key_ms": 201, "prompt_ms": 200 } }),
        reply("aborted"),
        settled_as_aborted(),
    ]
}

pub fn hung_up(is_running: bool) -> Vec<Value> {
    let quit = json!({ "type": "quit", "timing": { "key_ms": 900 }, "left_terminal": false });
    let aborted = if is_running { aborted_with_no_key() } else { Vec::new() };
    [aborted, vec![quit, shutdown("quit")]].concat()
}

pub fn agents_dialog() -> Value {
    json!({ "type": "dialog_open", "timing": { "step_ms": 20 } })
}

pub fn settle() -> Value {
    json!({ "type": "settled", "aborted": false, "host": { "idle": true } })
}

pub fn settled_as_aborted() -> Value {
    json!({ "type": "settled", "aborted": true, "host": { "idle": true } })
}

pub fn reply(stop_reason: &str) -> Value {
    json!({ "type": "assistant_message", "stop_reason": stop_reason })
}

pub fn shutdown(reason: &str) -> Value {
    json!({ "type": "shutdown", "reason": reason })
}

pub fn exec(call: &str, tool: &str) -> Value {
    json!({ "type": "tool_start", "id": call, "tool": tool })
}

pub fn end(call: &str) -> Value {
    json!({ "type": "tool_end", "id": call })
}

pub fn launch(call: &str, agent: &str) -> Value {
    with(exec(call, "subagent_run"), json!({ "agent": agent }))
}

pub fn capture(call: &str) -> Value {
    with(exec(call, "gentle_review_capture"), json!({ "acknowledged": true }))
}

pub fn task(id: &str, agent: &str, status: &str) -> Value {
    json!({ "id": id, "agent": agent, "status": status })
}

pub fn result(call: &str, task: Value) -> Value {
    with(end(call), json!({ "task": task }))
}

/// A background launch, and the `queued` that answers it.
pub fn background(id: &str, agent: &str) -> [Value; 2] {
    let mode = json!({ "mode": "background" });
    [with(launch(id, agent), mode.clone()), result(id, with(task(id, agent, "queued"), mode))]
}

pub fn message(id: &str, agent: &str, status: &str) -> Value {
    json!({ "type": "task_message", "custom_type": "gentle-agents.result", "task": task(id, agent, status) })
}

pub fn tasks(session: &str, tasks: &[Value]) -> Value {
    json!({ "type": "tasks", "session_id": session, "tasks": tasks })
}

pub fn delegates(source: &str, tasks: &[Value]) -> Value {
    json!({ "type": "delegates", "source": source, "delegates": tasks })
}

pub fn busy(active: bool) -> Value {
    json!({ "type": "busy", "active": active })
}

/// A call of Pi's own `write` or `edit` on a file in the project.
pub fn own_edit(call: &str, path: &str, before: &str, after: &str) -> Value {
    json!({
        "type": "edit", "id": format!("{call} {after}"), "calls": [call], "path": format!("/home/user/project/{path}"),
        "before": { "kind": "text", "text": before }, "after": { "kind": "text", "text": after },
    })
}

pub fn jobs(session: &str, running: usize) -> Value {
    json!({ "type": "jobs", "session_id": session, "jobs": vec![json!({}); running] })
}

pub fn asking(active: bool) -> Value {
    json!({ "type": "blocked", "channel": "gentle-pi:ask-user-choice:blocked", "active": active })
}

/// An edit of a file of its own that adds and deletes so many lines.
pub fn edit(session: &str, id: &str, added: usize, deleted: usize) -> Value {
    let text = |line: &str, count| json!({ "kind": "text", "text": line.repeat(count) });
    let evidence = json!({ "id": id, "root": "/home/user/project", "path": id, "before": text("old\n", deleted), "after": text("new\n", added) });
    json!({ "type": "change", "session_id": session, "evidence": evidence })
}

pub fn with(mut fact: Value, more: Value) -> Value {
    fact.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    fact
}
