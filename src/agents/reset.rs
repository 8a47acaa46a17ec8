//! When a usage limit ends, read from the sentence that announces it.

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use regex::{Captures, regex};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// How far in the past a time of day may be and still mean today rather than tomorrow. The CLIs
/// drop the seconds, and their clock may differ from ours.
const JUST_GONE: SignedDuration = SignedDuration::from_mins(5);

/// The time at which `message` says that the limit resets. A time of day with no zone is in the
/// zone of `now`.
pub fn stated_in(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let clock = regex!(
        r"(?ix)(?:resets?|again)\ (?:at\ |on\ )?
          (?:(?<month>[a-z]{3})[a-z]*\ (?<day>[0-9]{1,2})(?:st|nd|rd|th)?,?\ (?:(?<year>[0-9]{4}),?\ )?(?:at\ )?)?
          (?<hour>[0-9]{1,2})(?::(?<minute>[0-9]{2}))?\s?(?<half>[ap])m
          (?:\ \((?<zone>[^)]+)\))?"
    );
    let wait =
        regex!(r"(?i)(?:again|resets?|retry) (?:in|after) ((?:[0-9.]+ ?[a-z]+(?:,| and)? ?)+)");
    let with_offset = regex!(
        r"(?i:access|again|resets?) (?:on|at) ([0-9]{4}-[0-9]{2}-[0-9]{2})(?: at |[ T])([0-9]{2}(?::[0-9]{2}){1,2}) ?(?:UTC|Z|([+-][0-9]{2}:[0-9]{2}))"
    );
    if let Some(epoch) = regex!(r"\|([0-9]{10})\b").captures(message) {
        Timestamp::from_second(epoch[1].parse().ok()?).ok()
    } else if let Some(moment) = with_offset.captures(message) {
        let offset = moment.get(3).map_or("Z", |it| it.as_str());
        format!("{}T{}{offset}", &moment[1], &moment[2]).parse().ok()
    } else if let Some(clock) = clock.captures(message) {
        next_occurrence(&clock, now)
    } else {
        now.timestamp().checked_add(delay(&wait.captures(message)?[1])?).ok()
    }
}

/// Reads a length of time such as `2 days 17 hours 14 minutes` or `21h34m10s`.
fn delay(words: &str) -> Option<SignedDuration> {
    let seconds = |amount: Captures| {
        let unit = match amount[2].to_ascii_lowercase().as_str() {
            "d" => 86_400.0,
            "h" => 3600.0,
            "m" => 60.0,
            "s" => 1.0,
            _ => 0.001,
        };
        Some(amount[1].parse::<f64>().ok()? * unit)
    };
    let amounts = regex!(r"(?i)([0-9]+(?:\.[0-9]+)?) ?(ms|[dhms])").captures_iter(words);
    let total = amounts.filter_map(seconds).reduce(|a, b| a + b)?;
    SignedDuration::try_from_secs_f64(total).ok()
}

/// The moment that a time of day means, with or without a date.
fn next_occurrence(clock: &Captures, now: &ZonedDateTime) -> Option<Timestamp> {
    let number = |name| clock.name(name).and_then(|digits| digits.as_str().parse::<i8>().ok());
    let zone = match clock.name("zone") {
        Some(name) => TimeZone::get(name.as_str()).ok()?,
        None => now.time_zone().clone(),
    };
    let hour = number("hour").filter(|hour| (1..=12).contains(hour))? % 12;
    let afternoon = if clock["half"].eq_ignore_ascii_case("p") { 12 } else { 0 };
    let time = Time::new(hour + afternoon, number("minute").unwrap_or(0), 0, 0).ok()?;
    // When the clocks go back, a time comes twice. The later one is taken, since waking early would
    // only meet the limit again.
    let on = |date: Date| zone.to_ambiguous_timestamp(date.to_datetime(time)).later().ok();

    let today = now.with_time_zone(zone.clone()).date();
    let Some(month) = clock.name("month") else {
        let earliest = now.timestamp().checked_sub(JUST_GONE).ok()?;
        let days = [today.yesterday().ok()?, today, today.tomorrow().ok()?];
        return days.into_iter().filter_map(on).find(|&moment| moment >= earliest);
    };
    let (month, _) =
        (1..).zip(MONTHS).find(|(_, name)| month.as_str().eq_ignore_ascii_case(name))?;
    let in_year = |year| on(Date::new(year, month, number("day")?).ok()?);
    match clock.name("year") {
        Some(year) => in_year(year.as_str().parse().ok()?),
        // The nearest year is taken rather than the next, so that a stale date does not cost a
        // year's wait.
        None => (today.year() - 1..=today.year() + 1)
            .filter_map(in_year)
            .min_by_key(|moment| moment.duration_since(now.timestamp()).abs()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn every_form_seen_is_read() {
        let now: ZonedDateTime = "2026-07-25T22:30:20+02:00[Europe/Madrid]".parse().unwrap();
        for (message, expected) in [
            ("Claude AI usage limit reached|1749924000", "2025-06-14T18:00:00Z"),
            ("5-hour limit reached ∙ resets 1am", "2026-07-25T23:00:00Z"),
            ("limit · resets 8pm (America/New_York)", "2026-07-26T00:00:00Z"),
            ("limit · resets Aug 3, 7am (Europe/Zurich)", "2026-08-03T05:00:00Z"),
            ("limit · resets Jul 27 at 4:30am (Asia/Kolkata)", "2026-07-26T23:00:00Z"),
            ("or try again in 2 days 17 hours 14 minutes.", "2026-07-28T13:44:20Z"),
            ("or try again at Jun 11th, 2027 12:27 AM.", "2027-06-10T22:27:00Z"),
            ("or try again at 10:30 PM.", "2026-07-25T20:30:00Z"),
            ("You will regain access on 2027-01-01 at 00:00 UTC.", "2027-01-01T00:00:00Z"),
            ("It will reset at 2027-01-02T08:00:00+08:00", "2027-01-02T00:00:00Z"),
            ("Your quota will reset after 21h34m10s.", "2026-07-26T18:04:30Z"),
        ] {
            assert_eq!(stated_in(message, &now), Some(expected.parse().unwrap()), "{message}");
        }
        for message in ["try again later", "resets 13pm", "resets Feb 30, 7am", "resets 7am (Mars)"]
        {
            assert_eq!(stated_in(message, &now), None, "{message}");
        }
    }

    fn any_moment() -> impl Strategy<Value = ZonedDateTime> {
        let zones = ["UTC", "America/New_York", "Asia/Kolkata", "Pacific/Auckland"];
        (29_000_000..35_000_000_i64, prop::sample::select(zones.to_vec())).prop_map(
            |(minute, zone)| Timestamp::from_second(60 * minute).unwrap().in_tz(zone).unwrap(),
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_printed_time_reads_back(now in any_moment(), minutes in 0..1300_i64, days in 0..30_i64) {
            for (format, days) in [
                ("resets %-I:%M%P (%Q)", 0),
                ("try again at %-I:%M %p.", 0),
                ("resets %b %-d, %-I:%M%P (%Q)", days),
                ("try again at %b %-dth, %Y %-I:%M %p.", days),
            ] {
                let reset = &now + SignedDuration::from_mins(minutes + 1440 * days);
                let expected = reset.time_zone().to_ambiguous_timestamp(reset.datetime()).later();
                let message = reset.strftime(format).to_string();
                prop_assert_eq!(stated_in(&message, &now), expected.ok(), "{}", message);
            }
        }

        #[test]
        fn no_number_causes_a_panic(
            now in any_moment(),
            message in "resets (in [0-9.]{1,400}[dhms]|(Feb [0-9]{1,2}, ([0-9]{4} )?)?[0-9]{1,2}:[0-9]{2}pm)",
        ) {
            let reset = stated_in(&message, &now);
            prop_assert!(message.contains("Feb") || reset.is_none_or(|at| at >= now.timestamp() - JUST_GONE));
        }
    }
}
