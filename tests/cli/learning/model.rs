//! A model on loopback that makes the tool calls it is given, so that the real agent can run.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::Hermes;
use crate::support::server::{Reply, Server};

const CHAT: &str = "\
import threading
from run_agent import AIAgent
agent = AIAgent(base_url=sys.argv[1], api_key='none', provider='custom', model='scripted',
                enabled_toolsets=['skills', 'memory'], quiet_mode=True)
agent._skill_nudge_interval = 1
agent.run_conversation('Get on with it.')
for thread in threading.enumerate():
    if thread.name == 'bg-review':
        thread.join()
";

/// Runs one turn in which the agent makes the calls `asked`, after which Hermes starts its
/// background review, which makes the calls `reviewed`. Each is a tool's name and its arguments.
/// Returns what the tools answered.
pub fn converse(
    hermes: &Hermes,
    sandbox: &crate::support::Sandbox,
    asked: Value,
    reviewed: Value,
) -> Vec<String> {
    // A null ends a turn.
    let calls = [asked, reviewed]
        .into_iter()
        .flat_map(|calls| [calls.as_array().unwrap().clone(), vec![Value::Null]].concat());
    let (script, answers) =
        (Arc::new(Mutex::new(VecDeque::from_iter(calls))), Arc::new(Mutex::new(Vec::new())));
    let (server, left, heard) = (Server::new(), script.clone(), answers.clone());
    server.on("/v1/chat/completions", move |request| {
        let request: Value = serde_json::from_slice(&request.body).unwrap();
        let last = request["messages"].as_array().unwrap().last().unwrap();
        if last["role"] == "tool" {
            heard.lock().unwrap().push(last["content"].to_string());
        }
        let call =
            if request["tools"].is_array() { left.lock().unwrap().pop_front() } else { None };
        reply(call.filter(Value::is_array), request["stream"] == true)
    });
    sandbox.finish(hermes.script(CHAT).arg(format!("{}/v1", server.url))).code(0);
    assert!(script.lock().unwrap().is_empty(), "the review did not run");
    answers.lock().unwrap().clone()
}

fn reply(call: Option<Value>, as_stream: bool) -> Reply {
    let mut message = json!({ "role": "assistant", "content": "Done." });
    if let Some(call) = &call {
        let function = json!({ "name": call[0], "arguments": call[1].to_string() });
        let id = format!("call_{}", fastrand::u32(..));
        message["tool_calls"] =
            json!([{ "index": 0, "id": id, "type": "function", "function": function }]);
    }
    let (key, reason) = (
        if as_stream { "delta" } else { "message" },
        if call.is_some() { "tool_calls" } else { "stop" },
    );
    let body = json!({ "id": "1", "created": 0, "model": "scripted", "choices": [{ "index": 0, key: message, "finish_reason": reason }] });
    if as_stream {
        Reply::ok(format!("data: {body}\n\ndata: [DONE]\n\n"))
            .header("Content-Type", "text/event-stream")
    } else {
        Reply::ok(body.to_string()).header("Content-Type", "application/json")
    }
}
