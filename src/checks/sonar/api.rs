//! SonarQube's web API. Every request goes to the configured server, and follows no redirect.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig};

use crate::error::{Error, Result};
use crate::process::{self, Moment};

const PAGE_SIZE: usize = 500;
/// The server refuses to page beyond this.
pub(super) const MOST_RESULTS: usize = 10_000;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub(super) type Query<'a> = [(&'a str, &'a str)];

pub(super) struct Server<'a> {
    url: &'a str,
    authorization: String,
    agent: ureq::Agent,
    start: Moment,
    patience: Duration,
}

/// What the server gave, or the error for something that it does not have. An older server lacks
/// some addresses, so a caller may go on without them.
pub(super) type Answer<T> = Result<T>;

/// Up to [`MOST_RESULTS`] items, and how many there are in all.
pub(super) struct Listing<T> {
    pub items: Vec<T>,
    pub total: usize,
}

#[derive(Deserialize)]
struct Page<T> {
    paging: Paging,
    #[serde(alias = "issues", alias = "hotspots")]
    items: Vec<T>,
}

#[derive(Deserialize)]
struct Paging {
    total: usize,
}

impl<'a> Server<'a> {
    pub fn new(url: &'a str, token: &str, patience: Duration) -> Self {
        let settings = ureq::Agent::config_builder()
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(REQUEST_TIMEOUT.min(patience)))
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        Self {
            url: url.trim_end_matches('/'),
            // Every version takes this form, and 9.9 takes no other.
            authorization: format!("Basic {}", BASE64_STANDARD.encode(format!("{token}:"))),
            agent: settings.build().into(),
            start: Moment::now(),
            patience,
        }
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str, query: &Query) -> Result<Answer<T>> {
        // It answers 503 while it builds its index, and 429 to a client that asks too often.
        let (status, body) = self.wait_for("the server to be ready", || {
            let start = Moment::now();
            let (status, body) = match self.request(path, query) {
                // The request's own time-out goes by a clock that did not stand still.
                Err(_) if Moment::now().suspended_since(start).is_some() => return Ok(None),
                answer => answer?,
            };
            Ok((![429, 503].contains(&status)).then_some((status, body)))
        })?;
        match status {
            200 => serde_json::from_str(&body).map(Ok).map_err(|error| {
                Error::failed(format!("the answer to {path} cannot be read: {error}"))
            }),
            404 | 410 => Ok(Err(refusal(path, status, &body))),
            _ => Err(refusal(path, status, &body)),
        }
    }

    pub fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &Query,
    ) -> Result<Answer<Listing<T>>> {
        let mut listing = Listing { items: Vec::new(), total: 0 };
        for number in 1..=MOST_RESULTS / PAGE_SIZE {
            let (size, number) = (PAGE_SIZE.to_string(), number.to_string());
            let query = [query, &[("ps", &size), ("p", &number)]].concat();
            let page: Page<T> = match self.get(path, &query)? {
                Ok(page) => page,
                Err(error) => return Ok(Err(error)),
            };
            listing.total = page.paging.total;
            listing.items.extend(page.items);
            if listing.items.len() >= listing.total {
                break;
            }
        }
        Ok(Ok(listing))
    }

    /// Asks until there is an answer, less and less often.
    pub fn wait_for<T>(&self, what: &str, ask: impl Fn() -> Result<Option<T>>) -> Result<T> {
        let mut pause = FIRST_PAUSE;
        loop {
            process::check_interrupt()?;
            if let Some(answer) = ask()? {
                return Ok(answer);
            }
            if self.start.elapsed() + pause > self.patience {
                return Err(Error::failed(format!("the time ran out while waiting for {what}")));
            }
            process::sleep(pause)?;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    fn request(&self, path: &str, query: &Query) -> Result<(u16, String)> {
        let no_answer = |error| Error::failed(format!("{} did not answer: {error}", self.url));
        let request = self.agent.get(format!("{}/{path}", self.url));
        let request = request.query_pairs(query.iter().copied());
        let mut response =
            request.header("Authorization", &self.authorization).call().map_err(no_answer)?;
        Ok((response.status().as_u16(), response.body_mut().read_to_string().map_err(no_answer)?))
    }
}

fn refusal(path: &str, status: u16, body: &str) -> Error {
    let body: Value = serde_json::from_str(body).unwrap_or_default();
    let cause = match status {
        300..=399 => "a redirect, which is not followed: correct quality.sonar.url",
        401 => "the token is not valid",
        403 => "the token lacks a permission: use a user token that may browse the project",
        _ => body["errors"][0]["msg"].as_str().unwrap_or("it gives no reason"),
    };
    Error::failed(format!("the server answered {status} to {path}: {cause}"))
}
