//! How a request travels: through which proxy, and whether it may reach a private address.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{env, fmt};

use ipnet::IpNet;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, Proxy};
use url::Url;

use crate::base::error::{Error, Result};

/// A whole request may take this many time-outs, so that a trickle ends too.
const TIMEOUTS_PER_REQUEST: u32 = 20;

#[derive(Debug)]
pub struct PrivateAddress;

impl fmt::Display for PrivateAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the address is private")
    }
}

impl std::error::Error for PrivateAddress {}

pub struct Routes {
    direct: Agent,
    direct_to_public: Agent,
    http_proxy: Option<Agent>,
    https_proxy: Option<Agent>,
    no_proxy: String,
    resolver: CheckingResolver,
}

impl Routes {
    pub fn from_env(timeout: Duration) -> Result<Self> {
        // This reads SSL_CERT_FILE and SSL_CERT_DIR where they are set.
        let roots = rustls_native_certs::load_native_certs().certs;
        let roots = roots.iter().map(|der| Certificate::from_der(der).to_owned());
        let tls = TlsConfig::builder().root_certs(RootCerts::from(roots)).build();
        let config = |proxy| {
            Agent::config_builder()
                .proxy(proxy)
                .tls_config(tls.clone())
                .user_agent(concat!("hermesctl/", env!("CARGO_PKG_VERSION")))
                .http_status_as_error(false)
                .max_redirects(0)
                .timeout_resolve(Some(timeout))
                .timeout_connect(Some(timeout))
                .timeout_per_read(Some(timeout))
                .timeout_global(Some(timeout * TIMEOUTS_PER_REQUEST))
                .build()
        };
        // ureq's own choice of proxy takes no notice of the scheme.
        let proxied = |name: &str| {
            let Some(url) = variable(name).or_else(|| variable("all_proxy")) else {
                return Ok(None);
            };
            let proxy = Proxy::new(&url).map_err(|_| {
                Error::new(format!(
                    "the proxy in {} or ALL_PROXY is not a URL",
                    name.to_uppercase()
                ))
                .help("write it as `http://host:port`")
            })?;
            Ok::<_, Error>(Some(config(Some(proxy)).new_agent()))
        };
        let resolver = CheckingResolver::default();
        let direct = |resolver| Agent::with_parts(config(None), DefaultConnector::new(), resolver);
        Ok(Self {
            direct: direct(resolver.clone()),
            direct_to_public: direct(CheckingResolver { only_public: true, ..resolver.clone() }),
            http_proxy: proxied("http_proxy")?,
            https_proxy: proxied("https_proxy")?,
            no_proxy: variable("no_proxy").unwrap_or_default().to_lowercase(),
            resolver,
        })
    }

    /// The agent for `url`. If a public host led there, it reaches only public addresses.
    pub fn agent(&self, url: &Url, from: Option<&Url>) -> Result<&Agent, ureq::Error> {
        let Some(proxy) = self.proxy(url) else {
            let is_guarded = from.is_some_and(|from| self.is_public(from));
            return Ok(if is_guarded { &self.direct_to_public } else { &self.direct });
        };
        // A proxy resolves the name itself, so our own look-up is the best that we have.
        if let Some(from) = from
            && from.host() != url.host()
            && look_up(url).any(is_private)
            && self.is_public(from)
        {
            return Err(ureq::Error::Other(Box::new(PrivateAddress)));
        }
        Ok(proxy)
    }

    fn proxy(&self, url: &Url) -> Option<&Agent> {
        if is_exempt(&self.no_proxy, url.host_str().unwrap_or_default()) {
            return None;
        }
        if url.scheme() == "https" { self.https_proxy.as_ref() } else { self.http_proxy.as_ref() }
    }

    /// Whether a host that has answered was public. One that only the proxy knows counts as such.
    fn is_public(&self, url: &Url) -> bool {
        if self.proxy(url).is_some() {
            let mut addresses = look_up(url).peekable();
            return addresses.peek().is_none() || !addresses.all(is_private);
        }
        let hosts = self.resolver.public_hosts.lock().unwrap_or_else(PoisonError::into_inner);
        hosts.contains(url.host_str().unwrap_or_default())
    }
}

/// A proxy variable that is set and not empty, in lower case or else in upper case.
fn variable(name: &str) -> Option<String> {
    [name, &name.to_uppercase()]
        .into_iter()
        .filter_map(|name| env::var(name).ok())
        .find(|value| !value.is_empty())
}

/// Reads NO_PROXY as curl does, and so as git does: domains with their subdomains, and networks.
fn is_exempt(no_proxy: &str, host: &str) -> bool {
    let host = host.trim_matches(['[', ']']);
    no_proxy.split([',', ' ']).filter(|entry| !entry.is_empty()).any(|entry| {
        if let (Ok(network), Ok(address)) = (entry.parse::<IpNet>(), host.parse::<IpAddr>()) {
            return network.contains(&address);
        }
        let rest = host.strip_suffix(entry.trim_start_matches(['*', '.']));
        entry == "*" || rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    })
}

fn look_up(url: &Url) -> impl Iterator<Item = IpAddr> {
    url.socket_addrs(|| None).into_iter().flatten().map(|address| address.ip())
}

/// Checks the very addresses that a connection will use, so a name cannot change its answer
/// between a check and the request.
#[derive(Clone, Debug, Default)]
struct CheckingResolver {
    only_public: bool,
    public_hosts: Arc<Mutex<HashSet<String>>>,
}

impl Resolver for CheckingResolver {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let found = DefaultResolver::default().resolve(uri, config, timeout)?;
        if self.only_public && found.iter().any(|address| is_private(address.ip())) {
            return Err(ureq::Error::Other(Box::new(PrivateAddress)));
        }
        if found.iter().any(|address| !is_private(address.ip())) {
            let mut hosts = self.public_hosts.lock().unwrap_or_else(PoisonError::into_inner);
            hosts.extend(uri.host().map(str::to_owned));
        }
        Ok(found)
    }
}

fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            // This host, carrier-grade NAT, multicast and reserved.
            let is_special = matches!(v4.octets(), [0, ..] | [100, 64..128, ..] | [224..=255, ..]);
            is_special || v4.is_private() || v4.is_loopback() || v4.is_link_local()
        }
        IpAddr::V6(v6) => match v6.segments() {
            // `::`, `::1`, and the forms that carry an IPv4 address in their last bits.
            [0, 0, 0, 0, 0, 0, ..] | [0x64, 0xff9b, ..] => {
                is_private(Ipv4Addr::from_bits(v6.to_bits() as u32).into())
            }
            [first, ..] => first >= 0xfc00,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn private_addresses_are_known_in_every_form() {
        let private = "127.0.0.1 10.1.2.3 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0 \
                       :: ::1 fd00::1 fe80::1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1";
        for address in private.split(' ') {
            assert!(is_private(address.parse().unwrap()), "{address}");
        }
        for address in ["203.0.113.7", "100.128.0.1", "2001:db8::1", "64:ff9b::203.0.113.7"] {
            assert!(!is_private(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn no_proxy_takes_domains_and_networks() {
        let list = "acme.example, .corp.example,10.0.0.0/8,::1";
        for host in ["acme.example", "git.acme.example", "corp.example", "10.2.3.4", "[::1]"] {
            assert!(is_exempt(list, host), "{host}");
        }
        assert!(!is_exempt(list, "notacme.example") && !is_exempt("", "a") && is_exempt("*", "a"));
    }
}
