api_version: gbrain-schema-pack-v1
name: observatory
version: 1.0.0
page_types:
  - {name: equipment, primitive: entity, path_prefixes: [equipment/]}
link_types:
  - {name: kept_by, inverse: keeps}
