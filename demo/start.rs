pub fn is_leap_year(year: u32) -> bool {
    matches!(year % 4, 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_fourth_year_is_one() {
        assert!(is_leap_year(2024));
        assert!(!is_leap_year(2025));
    }
}
