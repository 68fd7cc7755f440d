//! The metrics, as Prometheus reads them.

use serde_json::Value;

use super::{api, curl, played, url};
use crate::support::eventually;

#[test]
#[ignore = "needs Prometheus and curl"]
fn promtool_passes_the_metrics_and_prometheus_reads_the_apis_ratings_and_skew() {
    let (arena, id) = played();
    let folder = &arena.folder;
    folder.write("metrics", curl(&url(&arena, "/metrics"), &[]).1);
    folder.start_program("sh", &["-c", "promtool check metrics < metrics"]).wait().ok();

    let job = format!(
        "{{job_name: rookery, scrape_interval: 1s, static_configs: [{{targets: ['{}']}}]}}",
        arena.address
    );
    folder.write("prometheus.yml", format!("scrape_configs: [{job}]"));
    let flags = [
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=series",
        "--web.listen-address=127.0.0.1:0",
    ];
    let prometheus = folder.start_program("prometheus", &flags);
    let address = eventually("Prometheus listens", || {
        let log = prometheus.stderr();
        let line = log.lines().find(|line| line.contains("Listening on"))?;
        Some(line.split_once("address=")?.1.split_whitespace().next()?.to_owned())
    });
    let read = |metric: &str, label: &str, wanted: &Value| -> f64 {
        eventually("Prometheus has scraped", || {
            let answer: Value = serde_json::from_str(
                &curl(&format!("http://{address}/api/v1/query?query={metric}"), &[]).1,
            )
            .ok()?;
            let series = answer["data"]["result"]
                .as_array()?
                .iter()
                .find(|series| series["metric"][label] == *wanted)?;
            series["value"][1].as_str()?.parse().ok()
        })
    };
    let assert_same = |scraped: f64, served: &Value| {
        assert!((scraped - served.as_f64().unwrap()).abs() < 1e-9, "{scraped} is not {served}")
    };
    for standing in api(&arena, &format!("tournaments/{id}"))["standings"].as_array().unwrap() {
        assert_same(read("rookery_engine_elo", "engine", &standing["engine"]), &standing["elo"]);
    }
    for board in api(&arena, "configurations")["items"].as_array().unwrap() {
        assert_same(
            read("rookery_configuration_skew", "signature", &board["signature"]),
            &board["skew"],
        );
    }
}
