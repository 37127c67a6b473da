//! Generates the messages that the kernel reads and writes. `protox` spares the build a `protoc`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let services = [
        "notelith/v1/note_service.proto",
        "notelith/v1/graph_service.proto",
        "notelith/v1/fact.proto",
        "notelith/v1/query_service.proto",
        "notelith/v1/read_service.proto",
    ];
    let descriptors = protox::compile(services, ["../proto"])?;
    for file in &descriptors.file {
        if file.package() == "notelith.v1" {
            println!("cargo::rerun-if-changed=../proto/{}", file.name());
        }
    }
    prost_build::Config::new()
        .bytes([".notelith.v1.File.data", ".notelith.v1.Read.request"])
        .btree_map(["."])
        .disable_comments(["."])
        .compile_fds(descriptors)?;
    Ok(())
}
