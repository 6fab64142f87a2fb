//! A bar chart with one panel for each repository, each on its own scale.

use crate::Timing;
use crate::contenders::CHARTED;

const ROW: usize = 22;
const LABELS: usize = 190;
const BARS: f64 = 420.0;

pub fn svg(results: &[(String, Vec<Timing>)]) -> String {
    let mut body = String::new();
    let mut y = 0;
    for (repository, timings) in results {
        let shown: Vec<_> = timings.iter().filter(|timing| CHARTED.contains(&timing.name)).collect();
        let slowest = shown.iter().map(|timing| timing.time).fold(0.0, f64::max);
        y += ROW + 8;
        let title = repository.replace('&', "&amp;").replace('<', "&lt;");
        body += &format!("<text x='10' y='{y}' font-weight='bold'>{title}</text>\n");
        for Timing { name, time, .. } in shown {
            y += ROW;
            let width = time / slowest * BARS;
            let colour = if matches!(*name, "check" | "fingerprint") { "#1a7f37" } else { "#8c959f" };
            body += &format!(
                "<text x='{}' y='{y}' text-anchor='end'>{name}</text>\
                 <rect x='{LABELS}' y='{}' width='{width:.1}' height='15' fill='{colour}'/>\
                 <text x='{:.1}' y='{y}'>{time:.1} ms</text>\n",
                LABELS - 8,
                y - 12,
                LABELS as f64 + width + 6.0,
            );
        }
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='700' height='{}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n{body}</svg>\n",
        y + ROW
    )
}
