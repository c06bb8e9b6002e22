//! The figures, as a table that grows row by row or as JSON at the end.

use anyhow::Result;
use serde_json::json;
use std::io::{Write, stdout};

/// Repeated measurements of one cost. Noise only adds to a cost, so the least one counts.
#[derive(Clone, Debug, Default)]
pub struct Samples(pub Vec<f64>);

impl Samples {
    pub fn best(&self) -> f64 {
        self.0.iter().copied().fold(f64::INFINITY, f64::min)
    }

    /// How far the median lies above the best, as a fraction.
    fn spread(&self) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[sorted.len() / 2] / sorted[0] - 1.0
    }
}

/// One figure. Less is better on both sides.
#[derive(Clone, Debug)]
pub struct Row {
    figure: String,
    unit: &'static str,
    ours: f64,
    peer: String,
    theirs: f64,
    spread: f64,
}

impl Row {
    pub fn new(
        figure: &str,
        unit: &'static str,
        ours: &Samples,
        peer: &str,
        theirs: &Samples,
    ) -> Row {
        let spread = ours.spread().max(theirs.spread());
        Row {
            figure: figure.into(),
            unit,
            ours: ours.best(),
            peer: peer.into(),
            theirs: theirs.best(),
            spread,
        }
    }

    /// How many times better ours is.
    fn ratio(&self) -> f64 {
        self.theirs / self.ours
    }
}

pub struct Report {
    json: Option<Vec<serde_json::Value>>,
    suite: String,
}

impl Report {
    pub fn new(json: bool) -> Report {
        Report { json: json.then(Vec::new), suite: String::new() }
    }

    pub fn start(&mut self, suite: &str) -> Result<()> {
        self.suite = suite.into();
        if self.json.is_none() {
            writeln!(stdout())?;
            print_line([suite, "unit", "tamarack", "peer", "", "ratio", "spread"])?;
        }
        Ok(())
    }

    pub fn add(&mut self, row: &Row) -> Result<()> {
        let Row { figure, unit, ours, peer, theirs, spread } = row;
        let Some(rows) = &mut self.json else {
            let (ratio, spread) =
                (format!("{:.2}x", row.ratio()), format!("{:.0}%", spread * 100.0));
            return print_line([
                figure,
                unit,
                &digits(*ours),
                &digits(*theirs),
                peer,
                &ratio,
                &spread,
            ]);
        };
        rows.push(json!({
            "suite": self.suite, "figure": figure, "unit": unit, "tamarack": ours,
            "peer": peer, "peer_value": theirs, "ratio": row.ratio(), "spread": spread,
        }));
        Ok(())
    }

    /// Adds rows that share a unit and a peer, and then their geometric mean.
    pub fn add_with_mean(&mut self, figure: &str, rows: &[Row]) -> Result<()> {
        rows.iter().try_for_each(|row| self.add(row))?;
        self.add_mean(figure, rows)
    }

    /// Adds only the geometric mean of such rows, if there are several.
    pub fn add_mean(&mut self, figure: &str, rows: &[Row]) -> Result<()> {
        let [first, _, ..] = rows else { return Ok(()) };
        let mean = |of: fn(&Row) -> f64| {
            (rows.iter().map(|row| of(row).ln()).sum::<f64>() / rows.len() as f64).exp()
        };
        self.add(&Row {
            figure: format!("{figure}: mean of {}", rows.len()),
            ours: mean(|row| row.ours),
            theirs: mean(|row| row.theirs),
            spread: mean(|row| 1.0 + row.spread) - 1.0,
            ..first.clone()
        })
    }

    pub fn finish(self) -> Result<()> {
        if let Some(rows) = self.json {
            writeln!(stdout(), "{:#}", serde_json::Value::Array(rows))?;
        }
        Ok(())
    }
}

fn print_line([figure, unit, ours, theirs, peer, ratio, spread]: [&str; 7]) -> Result<()> {
    Ok(writeln!(
        stdout(),
        "{figure:38} {unit:>8} {ours:>9} {theirs:>9}  {peer:28} {ratio:>7} {spread:>6}"
    )?)
}

/// At least three significant digits.
fn digits(value: f64) -> String {
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 4.0) as usize)
}
