//! Compiles a grammar's query files, and runs them over a tree.

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use tree_sitter::{
    Query, QueryCursor, QueryCursorOptions, QueryPredicate, QueryPredicateArg, StreamingIterator,
};

use super::captures::{CAPTURES, Capture, CaptureSet};
use super::grammar::{Grammar, NodePredicate};

/// How many levels of a tree one run of the query covers. At each node, tree-sitter looks at all
/// the matches that are open above it, so one run over a deep tree would take quadratic time.
pub const LEVELS_A_RUN: usize = 32;

/// A grammar's tables, and its query files as one query.
pub struct CompiledGrammar {
    pub language: tree_sitter::Language,
    query: Query,
    /// What each of the query's capture names stands for. `None` for a private name.
    captures: Vec<Option<Capture>>,
    /// For each pattern, the language's own predicates, with the capture that each is asked about.
    predicates: Vec<Vec<(NodePredicate, u32)>>,
}

/// The matches of the query in one tree. Nodes are identified by tree-sitter's ids.
#[derive(Default)]
pub struct QueryResults {
    /// The captures of each node that is in a match, and its index once the tree is flattened.
    pub nodes: HashMap<usize, (CaptureSet, usize)>,
    pub deferred: Vec<DeferredMatch>,
}

/// A match that can be applied only to the finished tree, because it has one of the language's own
/// predicates or links one node to another.
pub struct DeferredMatch {
    /// The id of each node in the match, with its capture.
    pub nodes: Vec<(usize, Option<Capture>)>,
    /// The predicates that must hold, each with the id of the node to ask it about.
    pub predicates: Vec<(usize, NodePredicate)>,
}

impl CompiledGrammar {
    /// The compiled form of a grammar. `None` if its query files have an error, which the test
    /// `every_query_compiles_and_uses_only_known_names` shows, and rules out for every language.
    pub fn of(grammar: &'static Grammar) -> Option<&'static Self> {
        let trace = |error: &String| tracing::debug!("{:?} queries: {error}", grammar.extensions);
        grammar.compiled.get_or_init(|| Self::new(grammar).inspect_err(trace).ok()).as_ref()
    }

    fn new(grammar: &Grammar) -> Result<Self, String> {
        let language = (grammar.language)();
        let query =
            Query::new(&language, &grammar.queries.concat()).map_err(|it| it.to_string())?;
        let capture = |name: &&str| match CAPTURES.iter().find(|(known, _)| known == name) {
            None if !name.starts_with('_') => Err(format!("unknown capture @{name}")),
            found => Ok(found.map(|(_, capture)| *capture)),
        };
        let predicate = |QueryPredicate { operator, args }: &QueryPredicate| {
            let known = grammar.predicates.iter().find(|(name, _)| **name == **operator);
            match (known, &**args) {
                (Some((_, holds)), [QueryPredicateArg::Capture(index)]) => Ok((*holds, *index)),
                _ => Err(format!("unknown predicate #{operator}, or it is not given one capture")),
            }
        };
        let predicates =
            |pattern| query.general_predicates(pattern).iter().map(predicate).collect();
        Ok(Self {
            captures: query.capture_names().iter().map(capture).collect::<Result<_, _>>()?,
            predicates: (0..query.pattern_count()).map(predicates).collect::<Result<_, _>>()?,
            language,
            query,
        })
    }

    /// Adds the matches that start at `top`, or at most [`LEVELS_A_RUN`] levels below it.
    pub fn run(&self, top: tree_sitter::Node, text: &str, results: &mut QueryResults) {
        let mut cursor = QueryCursor::new();
        cursor.set_max_start_depth(Some(LEVELS_A_RUN as u32));
        let options = QueryCursorOptions::new();
        #[cfg(test)]
        let count_work = &mut tests::count_work;
        #[cfg(test)]
        let options = options.progress_callback(count_work);
        let mut matches = cursor.matches_with_options(&self.query, top, text.as_bytes(), options);
        while let Some(found) = matches.next() {
            let nodes = found.captures().iter();
            let nodes = nodes.map(|it| (it.node.id(), self.captures[it.index as usize]));
            let predicates = &self.predicates[found.pattern_index];
            let is_deferred =
                !predicates.is_empty() || nodes.clone().any(|it| it.1.is_some_and(is_link));
            for (id, capture) in nodes.clone() {
                let (captures, _) = results.nodes.entry(id).or_default();
                capture.filter(|_| !is_deferred).into_iter().for_each(|it| captures.insert(it));
            }
            if is_deferred {
                let predicates = predicates.iter().flat_map(|&(holds, index)| {
                    found.nodes_for_capture_index(index).map(move |node| (node.id(), holds))
                });
                let (nodes, predicates) = (nodes.collect(), predicates.collect());
                results.deferred.push(DeferredMatch { nodes, predicates });
            }
        }
    }
}

/// Whether the capture ties its node to the outermost node of its match.
pub fn is_link(capture: Capture) -> bool {
    matches!(capture, Capture::Title | Capture::GroupBody)
}
