//! The languages that have a runner, and how their files and projects are told apart.

use super::tree::file_name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Python,
    Rust,
    /// TypeScript too.
    JavaScript,
    Go,
    /// Kotlin, Groovy and Scala too.
    Java,
}

impl Language {
    pub const ALL: [Self; 5] = [Self::Python, Self::Rust, Self::JavaScript, Self::Go, Self::Java];

    pub fn of(path: &str) -> Option<Self> {
        match file_name(path).rsplit_once('.')?.1 {
            "py" => Some(Self::Python),
            "rs" => Some(Self::Rust),
            "js" | "cjs" | "mjs" | "jsx" | "ts" | "cts" | "mts" | "tsx" => Some(Self::JavaScript),
            "go" => Some(Self::Go),
            "java" | "kt" | "groovy" | "scala" => Some(Self::Java),
            _ => None,
        }
    }

    /// The files that make their folder a project.
    pub fn manifests(self) -> &'static [&'static str] {
        match self {
            Self::Python => &[
                "pyproject.toml",
                "setup.py",
                "setup.cfg",
                "requirements.txt",
                "Pipfile",
                "pytest.ini",
                "tox.ini",
            ],
            Self::Rust => &["Cargo.toml"],
            Self::JavaScript => &["package.json"],
            Self::Go => &["go.mod"],
            Self::Java => &["pom.xml"],
        }
    }
}
