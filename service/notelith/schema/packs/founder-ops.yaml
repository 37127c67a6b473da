api_version: gbrain-schema-pack-v1
name: founder-ops
version: 1.0.0
description: Customers, investors, hiring and decisions in a small company.
extends: base

vocabularies:
  - {name: sales_stage, values: [lead, trial, paying, lost]}
  - {name: hiring_stage, values: [applied, interviewing, offered, hired, declined]}
page_types:
  - name: customer
    primitive: entity
    path_prefixes: [customers/]
    aliases: [company]
    frontmatter: {"stage?": sales_stage, "monthly_revenue?": number}
  - {name: investor, primitive: entity, path_prefixes: [investors/]}
  - name: candidate
    primitive: entity
    path_prefixes: [hiring/]
    aliases: [person]
    expert_routing: false
    frontmatter: {"stage?": hiring_stage}
  - name: decision
    primitive: annotation
    path_prefixes: [decisions/]
    fields:
      choice: string
      reason?(array): string
  - {name: update, primitive: temporal, path_prefixes: [updates/]}
link_types:
  - {name: owned_by, inverse: owns, cardinality: one}
  - {name: referred_by, inverse: referred, inference: {regex: '\breferred by\b', page_type: [customer, candidate]}}
frontmatter_links:
  - {page_type: customer, fields: [owner], link_type: owned_by}
  - {page_type: decision, fields: [owner], link_type: owned_by}
