api_version: gbrain-schema-pack-v1
name: observatory
version: 2.0.0
page_types:
  - {name: equipment, primitive: entity, path_prefixes: [equipment/]}
link_types:
  - {name: maintained_by, inverse: maintains}
mapping_rules:
  - {kind: rename_verb, from: kept_by, to: maintained_by}
