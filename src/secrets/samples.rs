//! Secrets for tests. They are made at random, so that no scanner objects to the source.

/// `{A20}` becomes twenty random capitals and digits; `m` is for mixed case and `h` for hex.
pub fn fill(template: &str) -> (String, String) {
    let mut random = fastrand::Rng::with_seed(7);
    let (mut parts, mut last) = (template.split(['{', '}']), String::new());
    let mut text = parts.next().unwrap().to_owned();
    while let (Some(hole), Some(rest)) = (parts.next(), parts.next()) {
        let (kind, length) = hole.split_at(1);
        let character = |_| match kind {
            "A" => random.alphanumeric().to_ascii_uppercase(),
            "h" => random.digit(16),
            "d" => random.digit(10),
            _ => random.alphanumeric(),
        };
        last = (0..length.parse().unwrap()).map(character).collect();
        text.extend([&last, rest]);
    }
    (text, last)
}
