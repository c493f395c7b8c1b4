//! A socket that takes envelopes as Moshi's daemon does.

use std::io::{Read, Write};
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde_json::Value;

pub struct Moshi(Arc<Mutex<Vec<Value>>>);

impl Moshi {
    /// One that does not answer keeps each connection open for good.
    pub fn listen(socket: &Path, answers: bool) -> Moshi {
        let (listener, envelopes) =
            (UnixListener::bind(socket).unwrap(), Arc::<Mutex<Vec<Value>>>::default());
        let received = envelopes.clone();
        std::thread::spawn(move || {
            let mut hung = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let mut line = String::new();
                stream.read_to_string(&mut line).unwrap();
                received.lock().unwrap().push(serde_json::from_str(&line).unwrap());
                if answers { drop(stream.write_all(b"{\"type\":\"ack\"}\n")) } else { hung.push(stream) }
            }
        });
        Moshi(envelopes)
    }

    pub fn envelopes(&self) -> Vec<Value> {
        self.0.lock().unwrap().clone()
    }

    /// The `eventName` of each, joined by spaces.
    pub fn events(&self) -> String {
        self.envelopes()
            .iter()
            .map(|envelope| envelope["eventName"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    }
}
