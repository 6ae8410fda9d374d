//! A web server on loopback. It is also a proxy to itself, so it can answer as any host, and it
//! speaks TLS to whoever starts with it.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value;

use super::Sandbox;

/// Addresses reserved for documentation. They count as public, and only the proxy is ever dialled.
pub const PUBLIC: &str = "203.0.113.7";
pub const OTHER_PUBLIC: &str = "203.0.113.8";

/// The authority's certificate in PEM, and a server that it vouches for.
static TLS: LazyLock<(String, Arc<ServerConfig>)> = LazyLock::new(|| {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let hosts = ["127.0.0.1", PUBLIC, OTHER_PUBLIC, "github.com", "clawhub.ai"].map(String::from);
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new(hosts).unwrap().signed_by(&key, &authority).unwrap();
    let key = PrivateKeyDer::try_from(key.serialize_der()).unwrap();
    let config =
        ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    (authority.pem(), Arc::new(config.with_single_cert(vec![leaf.into()], key).unwrap()))
});

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// The path and the query.
    pub target: String,
    headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, lower_case_name: &str) -> Option<&str> {
        self.headers.get(lower_case_name).map(String::as_str)
    }
}

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

impl Reply {
    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, headers: Vec::new(), body: body.into() }
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn redirect(location: &str) -> Self {
        Self::ok("").status(302).header("Location", location)
    }

    pub fn unauthorized() -> Self {
        Self::ok("").status(401).header("WWW-Authenticate", "Basic realm=\"test\"")
    }

    /// Keeps the connection open and says nothing.
    pub fn never() -> Self {
        Self::ok("").status(0)
    }
}

type Handler = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

#[derive(Default)]
struct State {
    routes: Vec<(String, Handler)>,
    requests: Vec<Request>,
}

pub struct Server {
    /// `http://127.0.0.1:PORT`.
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Self { url, state: Arc::default() };
        let state = server.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                thread::spawn(move || accept(stream, &state));
            }
        });
        server
    }

    /// Answers the targets that start with `start`. The latest route wins, and the rest are 404.
    pub fn on(
        &self,
        start: &str,
        handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> &Self {
        self.state.lock().unwrap().routes.push((start.to_owned(), Arc::new(handler)));
        self
    }

    pub fn reply(&self, start: &str, reply: Reply) -> &Self {
        self.on(start, move |_| reply.clone())
    }

    pub fn file(&self, start: &str, body: impl Into<Vec<u8>>) -> &Self {
        self.reply(start, Reply::ok(body))
    }

    pub fn json(&self, start: &str, value: Value) -> &Self {
        self.file(start, value.to_string())
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    pub fn hits(&self, start: &str) -> usize {
        self.requests().iter().filter(|request| request.target.starts_with(start)).count()
    }
}

impl Sandbox {
    /// Sends every host but loopback to `server`, github.com included, and trusts its certificate.
    pub fn reach_the_world_at(&mut self, server: &Server) -> &mut Self {
        self.user.edit(".gitconfig", "insteadOf = https://github.com/", "");
        self.trust_test_authority().env("HTTP_PROXY", &server.url).env("HTTPS_PROXY", &server.url)
    }

    pub fn trust_test_authority(&mut self) -> &mut Self {
        let file = self.root.write("authority.pem", &TLS.0).join("authority.pem");
        self.env("SSL_CERT_FILE", file)
    }

    /// A handler that serves this sandbox's repositories, by `git http-backend`.
    pub fn git_backend(&self) -> impl Fn(&Request) -> Reply + Send + Sync + use<> {
        let (root, path) = (self.root.join("github"), std::env::var("PATH").unwrap());
        move |request| {
            let (file, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
            let header = |name| request.header(name).unwrap_or_default();
            let mut git = std::process::Command::new("git");
            git.arg("http-backend").env_clear().env("GIT_PROJECT_ROOT", &root).envs([
                ("PATH", &*path),
                ("GIT_HTTP_EXPORT_ALL", "1"),
                ("GIT_PROTOCOL", header("git-protocol")),
                ("CONTENT_TYPE", header("content-type")),
                ("HTTP_CONTENT_ENCODING", header("content-encoding")),
                ("REQUEST_METHOD", &request.method),
                ("PATH_INFO", file),
                ("QUERY_STRING", query),
            ]);
            git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
            let mut git = git.spawn().unwrap();
            git.stdin.take().unwrap().write_all(&request.body).unwrap();
            let output = git.wait_with_output().unwrap().stdout;
            let mut body = &output[..];
            let head = read_head(&mut body).unwrap();
            let mut reply = Reply::ok(body);
            for (name, value) in head.lines().filter_map(|line| line.split_once(": ")) {
                reply = match name {
                    "Status" => reply.status(value[..3].parse().unwrap()),
                    _ => reply.header(name, value),
                };
            }
            reply
        }
    }
}

fn accept(mut stream: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let mut first = [0];
    stream.peek(&mut first)?;
    match first {
        [b'C'] => {
            read_head(&mut stream)?;
            stream.write_all(b"HTTP/1.1 200 Connected\r\n\r\n")?;
            accept(stream, state)
        }
        // SOCKS 5: a list of ways to log in, then a host by name.
        [5] => {
            for (fixed, trailing, answer) in
                [(2, 0, &[5, 0][..]), (5, 2, &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])]
            {
                let mut head = vec![0; fixed];
                stream.read_exact(&mut head)?;
                stream.read_exact(&mut vec![0; usize::from(head[fixed - 1]) + trailing])?;
                stream.write_all(answer)?;
            }
            accept(stream, state)
        }
        [0x16] => {
            let mut tls = StreamOwned::new(ServerConnection::new(TLS.1.clone()).unwrap(), stream);
            answer(&mut tls, state)?;
            tls.conn.send_close_notify();
            tls.flush()
        }
        _ => answer(&mut stream, state),
    }
}

fn read_head(stream: &mut impl Read) -> io::Result<String> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        let mut byte = [0];
        stream.read_exact(&mut byte)?;
        head.extend(byte);
    }
    Ok(String::from_utf8(head).unwrap())
}

fn answer(stream: &mut (impl Read + Write), state: &Mutex<State>) -> io::Result<()> {
    let head = read_head(stream)?;
    let mut words = head.split(' ').map(str::to_owned);
    let (method, target) = (words.next().unwrap(), words.next().unwrap());
    let fields = head.lines().filter_map(|line| line.split_once(": "));
    let headers = fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut request = Request { method, target, headers, body: Vec::new() };
    request.body = vec![0; request.header("content-length").map_or(0, |it| it.parse().unwrap())];
    stream.read_exact(&mut request.body)?;

    let mut state = state.lock().unwrap();
    state.requests.push(request.clone());
    let route = state.routes.iter().rfind(|(start, _)| request.target.starts_with(start)).cloned();
    drop(state);
    let mut reply = route.map_or(Reply::ok("").status(404), |(_, handler)| handler(&request));
    if reply.status == 0 {
        return io::copy(stream, &mut io::sink()).map(drop);
    }
    if !reply.headers.iter().any(|(name, _)| name == "Content-Length") {
        reply.headers.push(("Content-Length".to_owned(), reply.body.len().to_string()));
    }
    let fields = reply.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n"));
    let fields: String = fields.collect();
    let head = format!("HTTP/1.1 {} Reply\r\nConnection: close\r\n{fields}\r\n", reply.status);
    stream.write_all(&[head.as_bytes(), &reply.body].concat())
}

/// A ZIP of these files.
pub fn zip_of(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
    for (path, bytes) in files {
        zip.start_file(*path, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
