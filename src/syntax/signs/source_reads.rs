//! Finds the places where a test may read the text of code.

use std::collections::HashMap;

use regex::regex;

use super::{MOST_NODES_READ, lines_of};
use crate::syntax::{NameTable, Node, Syntax};

/// What a call reads, as a language's rules see it.
pub enum ReadTarget<'a> {
    /// The file whose path this expression gives.
    Path(Node<'a>),
    /// The source of what this expression names.
    Definition(Node<'a>),
    /// The text form of this value, which is source if the value is a function.
    TextForm(Node<'a>),
}

/// A place where a test reads what may be source. The other files decide whether it is.
pub struct SourceRead<'a> {
    pub lines: [usize; 2],
    pub subject: ReadSubject<'a>,
}

/// The thing whose text a test reads.
pub enum ReadSubject<'a> {
    /// The file whose path has these strings in it.
    File(Vec<&'a str>),
    /// The code that this expression names.
    Code(&'a str),
    /// The value of this name, which is code if the source has such a function.
    Value(&'a str),
}

impl Syntax {
    /// The reads in the whole file, or in its inline tests alone. There are none if the file
    /// evaluates text, since it may read the source in order to run it.
    pub fn source_reads(&self, only_inline: bool) -> Vec<SourceRead<'_>> {
        let evaluation =
            regex!(r"(^|[^.0-9A-Za-z_])(exec|eval|new Function)\(|runIn[A-Za-z]*Context");
        if evaluation.is_match(self.text()) {
            return Vec::new();
        }
        let (names, mut values) = (NameTable::of(self.root()), HashMap::new());
        let tests = if only_inline { self.inline_tests() } else { vec![self.root()] };
        let mut reads = Vec::new();
        for node in tests.into_iter().flat_map(Node::descendants) {
            let target = node.name().or(node.left()).or(node.pattern()).map(Node::only_item);
            if let Some((name, value)) = target.filter(|_| !node.is_binary()).zip(node.value()) {
                values.insert(name.text(), value);
            }
            let subject = match (node.grammar().signs.read_target)(node, &names) {
                Some(ReadTarget::Path(path)) => file_at(path, &values),
                Some(ReadTarget::Definition(name)) => Some(ReadSubject::Code(name.text())),
                Some(ReadTarget::TextForm(name)) => Some(ReadSubject::Value(name.last_name())),
                None => None,
            };
            reads.extend(subject.map(|subject| SourceRead { lines: lines_of(node), subject }));
        }
        reads
    }
}

/// The file that an expression names, with its variables followed to their latest `values`. It is
/// `None` for a fixture, and for a file that the test may have made.
fn file_at<'a>(path: Node<'a>, values: &HashMap<&str, Node<'a>>) -> Option<ReadSubject<'a>> {
    let mut nodes: Vec<_> = path.descendants().take(MOST_NODES_READ).collect();
    let (mut position, mut followed) = (0, Vec::new());
    while let Some(&node) = nodes.get(position).filter(|_| nodes.len() < MOST_NODES_READ) {
        let value = values.get(node.text()).filter(|_| node.is_identifier());
        if let Some(value) = value.filter(|_| !followed.contains(&node.text())) {
            followed.push(node.text());
            nodes.extend(value.descendants().take(MOST_NODES_READ));
        }
        position += 1;
    }
    let made =
        regex!(r"(?i-u)tmp|temp(\b|_|d|f)|fixture|test_?data|golden|snapshot|^out|generated");
    if nodes.iter().any(|it| (it.is_identifier() || it.is_string()) && made.is_match(it.text())) {
        return None;
    }
    let strings: Vec<_> = nodes.iter().filter_map(|it| it.string_content()).collect();
    let module = nodes.iter().find(|it| it.is_member() && it.last_name() == "__file__");
    match module.and_then(|it| it.part(0)) {
        Some(module) if strings.is_empty() => Some(ReadSubject::Code(module.text())),
        _ => Some(ReadSubject::File(strings)),
    }
}
