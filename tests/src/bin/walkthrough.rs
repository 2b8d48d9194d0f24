//! Follows the install page, inside a fleet with the layout `oldest`.

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    transship_tests::walkthrough::main().await
}
