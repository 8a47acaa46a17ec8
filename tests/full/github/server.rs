//! The HTTP server that stands in for GitHub. `api.rs` has its answers.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::api::Hub;

pub struct Server {
    pub address: SocketAddr,
    pub hub: Arc<Mutex<Hub>>,
}

impl Server {
    /// Serves on a free port of loopback, for as long as the test binary runs.
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), hub: Arc::default() };
        let hub = server.hub.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let hub = hub.clone();
                // A client that was killed has closed its connection.
                std::thread::spawn(move || serve(&stream, &hub).ok());
            }
        });
        server
    }
}

fn serve(mut stream: &TcpStream, hub: &Mutex<Hub>) -> std::io::Result<()> {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while !head.ends_with("\r\n\r\n") {
        if reader.read_line(&mut head)? == 0 {
            return Ok(());
        }
    }
    let length = head.lines().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let words: Vec<_> = head.split(' ').take(2).collect();
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let (status, headers, text) = hub.lock().unwrap().answer(words[0], words[1], &body);
    let length = text.len();
    write!(
        stream,
        "HTTP/1.1 {status} -\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n{text}"
    )
}
