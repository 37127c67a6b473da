api_version: gbrain-schema-pack-v1
name: research-notebook
version: 1.0.0
description: Papers, questions, hypotheses and the experiments that test them.
extends: base

takes_kinds: [prediction]
vocabularies:
  - {name: standing, values: [open, supported, refuted, abandoned]}
page_types:
  - name: paper
    primitive: media
    path_prefixes: [papers/]
    when: [{keys: [doi]}]
    frontmatter: {"doi?": string, "year?": integer}
  - {name: dataset, primitive: media, path_prefixes: [datasets/]}
  - {name: question, primitive: concept, path_prefixes: [questions/]}
  - name: hypothesis
    primitive: annotation
    path_prefixes: [hypotheses/]
    fields: {standing: standing}
  - name: experiment
    primitive: temporal
    path_prefixes: [experiments/]
    fields:
      tests(array): Hypothesis
      result?(array): string
  - {name: researcher, primitive: entity, path_prefixes: [researchers/], aliases: [person]}
link_types:
  - {name: tests, inverse: tested_by}
  - {name: authored_by, inverse: wrote}
  - {name: cites, inverse: cited_by, inference: {page_type: paper, target_type: paper}}
  - {name: replicates, inverse: replicated_by, inference: {page_type: experiment, regex: '\breplicates\b'}}
frontmatter_links:
  - {page_type: paper, fields: [authors], link_type: authored_by}
