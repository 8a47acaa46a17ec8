//! A report as one static page, with no script and nothing to fetch.

use minijinja::value::Serde;
use minijinja::{Environment, context};

use super::patch::classify;
use super::report::RunReport;
use crate::error::{Error, Result};
use crate::{secrets, text};

/// The most bytes of the diff on the page. A browser needs many seconds to lay out more.
const DIFF_LIMIT: usize = 1 << 20;

impl RunReport {
    /// Renders the report as a page that also shows the run's `diff`.
    pub fn to_html(&self, diff: &str) -> Result<String> {
        let lines = classify(&text::excerpt(&secrets::redact(diff), DIFF_LIMIT));
        let values = context! { report => Serde(self), diff => Serde(lines) };
        // The `.html` in the template's name turns escaping on.
        Environment::new()
            .render_named_str("report.html", include_str!("report.html"), values)
            .map_err(|error| Error::failed(format!("could not make the page: {error}")))
    }
}
