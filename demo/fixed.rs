pub fn is_leap_year(year: u32) -> bool {
    matches!((year % 4, year % 100, year % 400), (0, 1.., _) | (_, _, 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_fourth_year_is_one() {
        assert!(is_leap_year(2024));
        assert!(!is_leap_year(2025));
    }

    #[test]
    fn only_every_fourth_century_is_one() {
        assert!(!is_leap_year(1900));
        assert!(is_leap_year(2000));
    }
}
