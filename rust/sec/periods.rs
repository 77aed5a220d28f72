//! From a firm's facts to its periods, each with the figures that were public when it was filed.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::parse::{Fact, Facts, Lines};

/// The days of a fiscal year, which may have 52 or 53 weeks.
const YEAR: RangeInclusive<i32> = 350..=380;
/// How far a fiscal date may lie from the same date a year earlier, in days.
const DRIFT: i32 = 14;
/// Shorter flows belong to an event, such as an acquisition, and mark no reporting period.
const SHORTEST_QUARTER: i32 = 75;

/// One firm's periods, in order. Dates are days since 1970.
#[derive(Debug, Default)]
pub struct Firm {
    pub cik: String,
    pub name: String,
    pub ends: Vec<i32>,
    pub filed: Vec<i32>,
    pub currencies: Vec<String>,
    /// For each period, one value a line: a balance, or a flow of the trailing year. NaN is missing.
    pub values: Vec<f64>,
}

pub fn firm(facts: Facts, lines: &Lines) -> Option<Firm> {
    let mut books: Vec<_> = facts
        .by_currency
        .into_iter()
        .map(|(currency, facts)| Book::new(currency, facts, lines))
        .collect();
    // Foreign filers add a translation of their latest year. The fuller book is their own currency.
    books.sort_by_key(|book| std::cmp::Reverse(book.facts.len()));
    let mut periods = BTreeMap::<i32, (i32, &Book)>::new();
    for book in &books {
        for (end, filed) in book.periods() {
            let first = periods.entry(end).or_insert((filed, book));
            if filed < first.0 {
                *first = (filed, book);
            }
        }
    }
    let mut firm = Firm { cik: facts.cik, name: facts.name, ..Firm::default() };
    for (&end, &(filed, book)) in &periods {
        firm.ends.push(end);
        firm.filed.push(filed);
        firm.currencies.push(book.currency.clone());
        firm.values.extend(lines.is_flow.iter().enumerate().map(|(line, &is_flow)| {
            let known = Known { book, line, filed };
            if is_flow { known.trailing_year(end, 3) } else { known.balance(end) }
                .unwrap_or(f64::NAN)
        }));
    }
    (!periods.is_empty()).then_some(firm)
}

/// The first filed fact of each line and period in one currency, by line, end and start.
struct Book {
    currency: String,
    facts: Vec<Fact>,
}

impl Book {
    fn new(currency: String, mut facts: Vec<Fact>, lines: &Lines) -> Self {
        facts.sort_by_key(|fact| (fact.line, fact.end, fact.start, fact.filed, fact.rank));
        facts.dedup_by(|other, kept| {
            let is_same = (other.line, other.end, other.start) == (kept.line, kept.end, kept.start);
            let is_part = kept.value.abs() < lines.part_below[kept.line] * other.value.abs();
            if is_same && is_part && other.filed == kept.filed {
                kept.value = other.value;
            }
            is_same
        });
        Self { currency, facts }
    }

    /// Lists each balance sheet's date, and the day on which its period was first reported.
    fn periods(&self) -> Vec<(i32, i32)> {
        let mut first_flow = BTreeMap::<i32, i32>::new();
        for flow in self.facts.iter().filter(|fact| fact.end - fact.start >= SHORTEST_QUARTER) {
            let filed = first_flow.entry(flow.end).or_insert(flow.filed);
            *filed = flow.filed.min(*filed);
        }
        let sheets = &self.facts[..self.facts.partition_point(|fact| fact.line == 0)];
        let latest_of_filing: BTreeMap<_, _> = sheets.iter().map(|s| (s.filed, s.end)).collect();
        let period = |sheet: &Fact| match first_flow.get(&sheet.end) {
            Some(&filed) => Some((sheet.end, filed.max(sheet.filed))),
            // Without flows, an earlier date in a filing is an opening or a pro forma balance.
            None => {
                (latest_of_filing[&sheet.filed] == sheet.end).then_some((sheet.end, sheet.filed))
            }
        };
        sheets.iter().filter_map(period).collect()
    }
}

/// What was public of one line on the day `filed`.
struct Known<'a> {
    book: &'a Book,
    line: usize,
    filed: i32,
}

impl Known<'_> {
    /// The facts that end within `slack` days of `end`. Of those with one end, the longest is first.
    fn ending(&self, end: i32, slack: i32) -> impl Iterator<Item = &Fact> {
        let facts = &self.book.facts;
        let first = facts.partition_point(|fact| (fact.line, fact.end) < (self.line, end - slack));
        facts[first..]
            .iter()
            .take_while(move |fact| fact.line == self.line && fact.end <= end + slack)
            .filter(|fact| fact.filed <= self.filed)
    }

    fn balance(&self, end: i32) -> Option<f64> {
        self.ending(end, 0).find(|fact| fact.start == fact.end).map(|fact| fact.value)
    }

    /// The flow of the year to `end`, going back through at most `steps` shorter periods.
    ///
    /// A year that is not reported is the year before some shorter period, plus that period, less
    /// the same period of a year earlier.
    fn trailing_year(&self, end: i32, steps: u32) -> Option<f64> {
        let length = |fact: &Fact| fact.end - fact.start;
        if let Some(year) = self.ending(end, 0).find(|fact| YEAR.contains(&length(fact))) {
            return Some(year.value);
        }
        let steps = steps.checked_sub(1)?;
        let is_part = |fact: &&Fact| (SHORTEST_QUARTER..*YEAR.start()).contains(&length(fact));
        self.ending(end, 0).filter(is_part).find_map(|part| {
            let is_alike = |other: &&Fact| (length(other) - length(part)).abs() <= DRIFT;
            let year_ago = self.ending(end - 365, DRIFT).find(is_alike)?;
            // Some filers start a period on the day that the last one ended.
            let before = (self.trailing_year(part.start - 1, steps))
                .or_else(|| self.trailing_year(part.start, steps))?;
            Some(before + part.value - year_ago.value)
        })
    }
}
