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
/// The most items that can be listed. The server refuses to page beyond this.
pub(super) const MOST_RESULTS: usize = 10_000;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// The names and values of a request's query string.
pub(super) type SonarQuery<'a> = [(&'a str, &'a str)];

/// A client for one SonarQube server, with a time limit for all its requests together.
pub(super) struct SonarServer<'a> {
    url: &'a str,
    authorization: String,
    agent: ureq::Agent,
    start: Moment,
    /// How long after `start` the client stops waiting for the server.
    time_limit: Duration,
}

/// The server's answer, or the error that it has no such resource. An older server lacks some
/// endpoints, so a caller may go on without them.
pub(super) type OrMissing<T> = Result<T>;

/// A list from the server: up to [`MOST_RESULTS`] items, and how many there are in all.
pub(super) struct SonarList<T> {
    pub items: Vec<T>,
    pub total: usize,
}

/// One page of a list of issues or hotspots.
#[derive(Deserialize)]
struct SonarPage<T> {
    paging: SonarPaging,
    #[serde(alias = "issues", alias = "hotspots")]
    items: Vec<T>,
}

/// The size of the whole list that a page belongs to.
#[derive(Deserialize)]
struct SonarPaging {
    total: usize,
}

impl<'a> SonarServer<'a> {
    pub fn new(url: &'a str, token: &str, time_limit: Duration) -> Self {
        let settings = ureq::Agent::config_builder()
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(REQUEST_TIMEOUT.min(time_limit)))
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        Self {
            url: url.trim_end_matches('/'),
            // Every version of the server accepts basic authentication, and 9.9 accepts nothing
            // else.
            authorization: format!("Basic {}", BASE64_STANDARD.encode(format!("{token}:"))),
            agent: settings.build().into(),
            start: Moment::now(),
            time_limit,
        }
    }

    /// Fetches and parses one resource, waiting while the server is busy.
    pub fn get<T: DeserializeOwned>(&self, path: &str, query: &SonarQuery) -> Result<OrMissing<T>> {
        // It answers 503 while it builds its index, and 429 to a client that asks too often.
        let (status, body) = self.wait_for("the server to be ready", || {
            let start = Moment::now();
            let (status, body) = match self.request(path, query) {
                // The request's own time-out also runs while Karajan is suspended, so the request
                // is tried again.
                Err(_) if Moment::now().suspended_since(start).is_some() => return Ok(None),
                answer => answer?,
            };
            Ok((![429, 503].contains(&status)).then_some((status, body)))
        })?;
        match status {
            200 => serde_json::from_str(&body).map(Ok).map_err(|error| {
                Error::failed(format!("the answer to {path} cannot be read: {error}"))
            }),
            404 | 410 => Ok(Err(http_error(path, status, &body))),
            _ => Err(http_error(path, status, &body)),
        }
    }

    /// Fetches every page of a list.
    pub fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &SonarQuery,
    ) -> Result<OrMissing<SonarList<T>>> {
        let mut listing = SonarList { items: Vec::new(), total: 0 };
        for number in 1..=MOST_RESULTS / PAGE_SIZE {
            let (size, number) = (PAGE_SIZE.to_string(), number.to_string());
            let query = [query, &[("ps", &size), ("p", &number)]].concat();
            let page: SonarPage<T> = match self.get(path, &query)? {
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

    /// Calls `ask` until it has an answer or the time is up, with longer and longer pauses.
    pub fn wait_for<T>(&self, what: &str, ask: impl Fn() -> Result<Option<T>>) -> Result<T> {
        let mut pause = FIRST_PAUSE;
        loop {
            process::check_interrupt()?;
            if let Some(answer) = ask()? {
                return Ok(answer);
            }
            if self.start.elapsed() + pause > self.time_limit {
                return Err(Error::failed(format!("the time ran out while waiting for {what}")));
            }
            process::sleep(pause)?;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    fn request(&self, path: &str, query: &SonarQuery) -> Result<(u16, String)> {
        let no_answer = |error| Error::failed(format!("{} did not answer: {error}", self.url));
        let request = self.agent.get(format!("{}/{path}", self.url));
        let request = request.query_pairs(query.iter().copied());
        let mut response =
            request.header("Authorization", &self.authorization).call().map_err(no_answer)?;
        Ok((response.status().as_u16(), response.body_mut().read_to_string().map_err(no_answer)?))
    }
}

/// Whether the server has refused the arguments of a request.
pub(super) fn is_bad_request(error: &Error) -> bool {
    error.message.starts_with("the server answered 400 ")
}

/// The error for an HTTP status other than 200.
fn http_error(path: &str, status: u16, body: &str) -> Error {
    let body: Value = serde_json::from_str(body).unwrap_or_default();
    let said = body["errors"][0]["msg"].as_str().unwrap_or("it gives no reason");
    let cause = match status {
        300..=399 => "a redirect, which is not followed: correct quality.sonar.url".into(),
        401 => "the token is not valid".into(),
        403 if said.contains("non main branches") => format!(
            "the organisation's plan has no branch analysis ({said}): remove quality.sonar.branch"
        ),
        403 => format!("{said}: use a user token that may browse the project"),
        _ => said.to_owned(),
    };
    Error::failed(format!("the server answered {status} to {path}: {cause}"))
}
