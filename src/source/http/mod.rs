//! The one HTTP client: time-outs, bounded retries, size limits, and redirects that it checks itself.

mod route;

use std::io::Read;
use std::time::Duration;

use base64::Engine;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use tracing::debug;
use ureq::http::{HeaderMap, StatusCode};
use url::Url;

use route::{PrivateAddress, Routes};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::base::retry::{Attempt, retry};
use crate::base::{system, text};
use crate::secret::without_credentials;

const MAX_REDIRECTS: usize = 5;
/// The pauses before each further attempt, where the server names none.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
/// If a server asks for a longer pause than this, the request fails instead.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Http {
    routes: Routes,
    timeout: Duration,
}

pub struct Reply {
    /// Where it came from, after any redirects.
    pub url: Url,
    pub status: StatusCode,
    headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Http {
    pub fn new(timeout: Duration) -> Result<Self> {
        Ok(Self { routes: Routes::from_env(timeout)?, timeout })
    }

    /// Gets a URL that the user named, which may be private.
    pub fn get(&self, url: &Url) -> Result<Reply> {
        self.get_from(url.clone(), None)
    }

    /// Gets a URL, perhaps relative, that was found in the reply from `from`.
    pub fn follow(&self, from: &Url, link: &str) -> Result<Reply> {
        self.get_from(resolve_link(from, link)?, Some(from.clone()))
    }

    /// Gets `url` and follows its redirects. `from` is the URL that led there, if the user did not.
    fn get_from(&self, mut url: Url, mut from: Option<Url>) -> Result<Reply> {
        for _ in 0..=MAX_REDIRECTS {
            let reply = self.get_with_retries(url, from.as_ref())?;
            match reply.header("location") {
                Some(location) if reply.status.is_redirection() => {
                    url = resolve_link(&reply.url, location)?
                }
                _ => return Ok(reply),
            }
            from = Some(reply.url);
        }
        Err(cannot_get(&url, format!("more than {MAX_REDIRECTS} redirects lead there"))
            .help("use the URL that they end at, if they end"))
    }

    fn get_with_retries(&self, url: Url, from: Option<&Url>) -> Result<Reply> {
        // ureq looks a host up on a thread of its own.
        system::check_thread_can_start()?;
        let mut credentials = basic_credentials(&url);
        // Only the host is logged, since a path or a query can be a secret too.
        let host = url.host_str().unwrap_or_default();
        let result = retry(PAUSES, || {
            let result = self.get_once(&url, from, credentials.as_deref());
            match &result {
                // Stale credentials must not block what is public.
                Ok(reply) if reply.status == 401 && credentials.is_some() => {
                    debug!("{host}: the credentials were refused, so trying without them");
                    credentials = None;
                    Attempt::RetryNow
                }
                Ok(reply) if reply.is_busy() => {
                    debug!("{host}: HTTP {}, which is worth another try", reply.status);
                    match reply.retry_after() {
                        None => Attempt::Retry(result),
                        Some(pause) if pause <= LONGEST_PAUSE => Attempt::RetryAfter(result, pause),
                        Some(_) => Attempt::Final(result),
                    }
                }
                Err(ureq::Error::Io(cause)) if is_connection_lost(cause) => {
                    debug!("{host}: the connection was lost, which is worth another try");
                    Attempt::Retry(result)
                }
                _ => Attempt::Final(result),
            }
        });
        result.map_err(|cause| self.explain(&url, from, cause))
    }

    fn get_once(
        &self,
        url: &Url,
        from: Option<&Url>,
        credentials: Option<&str>,
    ) -> Result<Reply, ureq::Error> {
        let address = &url[url::Position::BeforeHost..url::Position::AfterQuery];
        let mut request =
            self.routes.agent(url, from)?.get(format!("{}://{address}", url.scheme()));
        if let Some(credentials) = credentials {
            request = request.header("authorization", credentials);
        }
        let (head, body) = request.call()?.into_parts();
        let limit = limits::DOWNLOAD_BYTES;
        if body.content_length().is_some_and(|length| length > limit) {
            return Err(ureq::Error::BodyExceedsLimit(limit));
        }
        // The size is checked again after decompression.
        let mut bytes = Vec::new();
        body.into_reader().take(limit + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > limit {
            return Err(ureq::Error::BodyExceedsLimit(limit));
        }
        Ok(Reply { url: url.clone(), status: head.status, headers: head.headers, body: bytes })
    }

    fn explain(&self, url: &Url, from: Option<&Url>, cause: ureq::Error) -> Error {
        match (&cause, from) {
            (ureq::Error::Other(inner), Some(from)) if inner.is::<PrivateAddress>() => {
                let host = from.host_str().unwrap_or_default();
                cannot_get(url, format!("the public host {host} leads to this private address"))
                    .of_kind(ErrorKind::Refused)
                    .help("if you trust that address, name it in the manifest yourself")
            }
            (ureq::Error::Timeout(_), _) => {
                cannot_get(url, format!("timed out, with a limit of {:?}", self.timeout))
                    .of_kind(ErrorKind::Network)
                    .help("check the network and proxy, or raise HERMESCTL_TIMEOUT (seconds)")
            }
            (ureq::Error::BodyExceedsLimit(limit), _) => {
                let limit = limits::mebibytes(*limit);
                cannot_get(url, format!("it is larger than {limit}, the limit for one download"))
                    .help("check the URL, and keep large data outside the skill")
            }
            _ if cause.to_string().contains("certificate") => cannot_get(url, cause)
                .help("add the issuer to the system's trust store, or to SSL_CERT_FILE"),
            _ => cannot_get(url, cause)
                .of_kind(ErrorKind::Network)
                .help("check the URL, the network and HTTPS_PROXY"),
        }
    }
}

impl Reply {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn is_busy(&self) -> bool {
        matches!(self.status.as_u16(), 429 | 500 | 502..=504)
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.status.as_u16(), 404 | 410)
    }

    /// The pause that the server asks for, in seconds or as a date.
    fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?.trim();
        value.parse().map(Duration::from_secs).ok().or_else(|| {
            let time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
            Some(time.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
        })
    }

    /// The content, or the error that the status stands for.
    pub fn bytes(self) -> Result<Vec<u8>> {
        if self.status == 200 {
            return Ok(self.body);
        }
        let help = if let Some(pause) = self.retry_after() {
            format!("try again in {} seconds", pause.as_secs())
        } else if self.is_busy() {
            "the server is busy or down: try again later".to_owned()
        } else if matches!(self.status.as_u16(), 401 | 403) {
            "check that you may read it, and any credentials in its URL".to_owned()
        } else {
            "check the name, and look for it with `hermesctl search`".to_owned()
        };
        let is_temporary = self.status.is_server_error() || self.status == 429;
        let kind = if is_temporary { ErrorKind::Network } else { ErrorKind::Invalid };
        let reason = match self.stated_reason() {
            Some(reason) => format!("HTTP {} ({reason})", self.status),
            None => format!("HTTP {}", self.status),
        };
        Err(cannot_get(&self.url, reason).of_kind(kind).help(help))
    }

    /// The one short line in which registries explain a failure. It is left out if the URL holds
    /// credentials, which the server could echo.
    fn stated_reason(&self) -> Option<String> {
        let is_plain_text = self.header("content-type")?.starts_with("text/plain");
        let is_short = (1..200).contains(&self.body.len());
        let has_credentials = without_credentials(self.url.as_str()) != self.url.as_str();
        if !is_plain_text || !is_short || has_credentials {
            return None;
        }
        Some(text::one_line(String::from_utf8_lossy(&self.body).trim()))
    }

    /// The content as JSON, if it is within the limits.
    pub fn json(self) -> Result<Value> {
        let url = self.url.clone();
        let bytes = self.bytes()?;
        let refuse = |reason: String| {
            cannot_get(&url, reason).help("check the URL, and any mirror under `registries`")
        };
        if bytes.len() as u64 > limits::DOCUMENT_BYTES {
            let limit = limits::mebibytes(limits::DOCUMENT_BYTES);
            return Err(refuse(format!("it is larger than {limit}, the limit")));
        }
        // A parsed value takes far more memory than its text, so values are counted first.
        // Commas in strings are counted too, which errs on the safe side.
        let limit = limits::JSON_VALUES;
        if memchr::memchr3_iter(b',', b'[', b'{', &bytes).nth(limit).is_some() {
            return Err(refuse(format!("it holds more than {limit} values, the limit")));
        }
        serde_json::from_str(text::without_bom(&String::from_utf8_lossy(&bytes)))
            .map_err(|cause| refuse(format!("it is not JSON: {cause}")))
    }
}

pub fn cannot_get(url: &Url, reason: impl ToString) -> Error {
    let [url, reason] = [url.as_str(), &reason.to_string()].map(without_credentials);
    Error::new(format!("cannot get {url}: {reason}"))
}

/// Where a link or redirect leads. Credentials go with it only to the same origin.
fn resolve_link(from: &Url, link: &str) -> Result<Url> {
    let mut url = match from.join(link) {
        Ok(url) if url.scheme() == "https" || url.scheme() == from.scheme() => url,
        _ => {
            return Err(cannot_get(
                from,
                format!("it leads to `{link}`, which is not an HTTPS URL"),
            )
            .of_kind(ErrorKind::Refused)
            .help("tell the site's owner, or name the final URL in the manifest"));
        }
    };
    let (user, password) =
        if url.origin() == from.origin() { (from.username(), from.password()) } else { ("", None) };
    // These fail only on a URL without a host, and HTTP URLs have one.
    let _ = url.set_username(user).and(url.set_password(password));
    Ok(url)
}

/// The `Authorization` header for the user and password in a URL, if it has any.
fn basic_credentials(url: &Url) -> Option<String> {
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    if pair == ":" {
        return None;
    }
    let decoded: Vec<u8> = percent_decode_str(&pair).collect();
    Some(format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(decoded)))
}

fn is_connection_lost(cause: &std::io::Error) -> bool {
    use std::io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(cause.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof)
}
