//! Keeps the crate's modules in layers, with no import cycle.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use regex::Regex;

/// The top-level modules. Each may import only itself and those before it.
const LAYERS: [&str; 13] = [
    "cores", "error", "ids", "ontology", "proto", "storage", "notes", "graph", "memory", "access",
    "read", "write", "check",
];

/// Each module's path, such as `storage::sets`, with its source up to its unit tests.
fn sources() -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap() {
        let path = entry.unwrap().path();
        let stem = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
        match stem(&path).as_str() {
            "lib" | "tests" => {}
            layer if path.is_dir() => {
                for file in fs::read_dir(&path)
                    .unwrap()
                    .map(|file| file.unwrap().path())
                {
                    files.insert(format!("{layer}::{}", stem(&file)), file);
                }
            }
            module => _ = files.insert(module.into(), path),
        }
    }
    let read = |(module, path)| {
        let source = fs::read_to_string(path).unwrap();
        (module, source.split("\nmod tests {").next().unwrap().into())
    };
    files.into_iter().map(read).collect()
}

/// The modules that each one imports. An import must name the module that defines the item, since
/// a re-export or `super` would hide it from this test.
fn imports() -> BTreeMap<String, Vec<String>> {
    let (sources, mut imports) = (sources(), BTreeMap::new());
    let (path, indirect) = (
        Regex::new(r"\bcrate::([\w:]*)").unwrap(),
        Regex::new(r"\bsuper::|\bpub(\(\w+\))? use ").unwrap(),
    );
    for (module, source) in &sources {
        assert!(
            !indirect.is_match(source),
            "{module} uses `super` or a re-export"
        );
        let target = |found: regex::Captures| {
            let used = format!("{}::", &found[1]);
            let target = sources
                .keys()
                .find(|own| used.starts_with(&format!("{own}::")));
            target
                .unwrap_or_else(|| panic!("{module}: `{}` names no module", &found[0]))
                .clone()
        };
        imports.insert(
            module.clone(),
            path.captures_iter(source).map(target).collect(),
        );
    }
    imports
}

#[test]
fn no_module_imports_a_later_layer() {
    let layer = |module: &str| {
        let top = module.split("::").next();
        LAYERS
            .iter()
            .position(|&layer| Some(layer) == top)
            .unwrap_or_else(|| panic!("{module} is in no layer"))
    };
    for (module, targets) in imports() {
        for target in targets {
            assert!(
                layer(&target) <= layer(&module),
                "{module} imports {target}"
            );
        }
    }
}

#[test]
fn imports_have_no_cycle() {
    let mut left = imports();
    assert!(left["write::derivation"].contains(&"graph::resolve".into()));
    let is_leaf = |left: &BTreeMap<_, Vec<_>>, module: &String| {
        !left[module].iter().any(|target| left.contains_key(target))
    };
    while let Some(leaf) = left.keys().find(|module| is_leaf(&left, module)).cloned() {
        left.remove(&leaf);
    }
    assert!(left.is_empty(), "in or above a cycle: {:?}", left.keys());
}
