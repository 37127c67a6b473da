api_version: gbrain-schema-pack-v1
name: agent-memory
version: 1.1.0
description: Events, the facts and relations derived from them, and an agent's memory notes.
extends: base

page_types:
  - {name: episode, primitive: temporal, extractable: true, description: An event as it arrived.}
  - {name: derivation, primitive: annotation, description: What was derived from one event.}
  - {name: entity, primitive: entity, description: An entity whose kind no event has given.}
  - {name: consolidation, primitive: annotation, description: A summary of events or notes.}
  - {name: memory, primitive: annotation, description: One claim that an agent keeps.}

# Beside the entity kinds, and those of `base`.
enrichable_types:
  - {type: entity}
  - {type: note}

# Each is a type too. Of two kinds for one name, the earlier wins.
entity_kinds:
  - {name: person}
  - {name: housemate}
  - {name: friend}
  - {name: contact_method, primitive: media}
  - {name: place}
  - {name: employer}
  - {name: work_site}
  - {name: team}
  - {name: schedule, primitive: temporal}
  - {name: calendar_item, primitive: temporal}
  - {name: project, primitive: concept}
  - {name: task, primitive: concept}
  - {name: issue, primitive: concept}
  - {name: decision, primitive: concept}
  - {name: repo, primitive: concept}
  - {name: service, primitive: concept}
  - {name: environment, primitive: concept}
  - {name: deployment, primitive: concept}
  - {name: dependency, primitive: concept}
  - {name: milestone, primitive: concept}
  - {name: document, primitive: media}
  - {name: incident, primitive: temporal}
  - {name: lesson, primitive: concept}
  - {name: rule, primitive: concept}

# Each is a verb too. Text may give the supplemental ones, and only headers the email ones.
relations:
  - {name: housemate_of}
  - {name: friend_of}
  - {name: lives_with}
  - {name: works_for}
  - {name: works_at}
  - {name: member_of}
  - {name: contact_for}
  - {name: sibling_of}
  - {name: parent_of}
  - {name: spouse_of}
  - {name: lives_in}
  - {name: works_with}
  - {name: partner_of}
  - {name: knows}
  - {name: uses}
  - {name: located_in}
  - {name: operated_by, sub_kinds: [owned_by]}
  - {name: provider_of, sub_kinds: [service_provider]}
  - {name: associated_with}
  - {name: sent, group: email}
  - {name: addressed_to, group: email}
  - {name: in, group: email}
  - {name: about, group: email}
  - {name: has_attachment, group: email}
  - {name: labeled, group: email}
  - {name: subscribed_to, group: email}
  - {name: replied_to, group: email}
  - {name: forwarded, group: email}
  - {name: supersedes, group: reserved}
  - {name: attends, group: reserved}
  - {name: shares, group: reserved}

# `cues` are words that ask for the slot in a question, beside its own name. `twins` are the
# relations that say the same as a fact, and so end with it.
slots:
  - {name: birthday, cardinality: one, cues: [born, age, old]}
  - {name: location, cardinality: one, cues: [where, live, home, city], twins: [lives_in]}
  - {name: timezone, cardinality: one}
  - {name: employer, cardinality: one, cues: [work, job, company], twins: [works_at, works_for]}
  - {name: role, cues: [work, job, title]}
  - {name: work_site, cardinality: one}
  - {name: roster, cardinality: one}
  - {name: rnr_location, cardinality: one}
  - {name: housemate, twins: [housemate_of, lives_with]}
  - {name: friend, twins: [friend_of]}
  - {name: phone_number}
  - {name: email}
  - {name: important_event}
  - {name: contact_name, cardinality: one}
  - {name: relation_type, writable: false}
  - {name: legal_name, cardinality: one}
  - {name: pronouns, cardinality: one}
  - {name: past_location}
  - {name: nationality, cardinality: one}
  - {name: language_spoken, cues: [speak]}
  - {name: marital_status, cardinality: one, cues: [married]}
  - {name: contact_method}
  - {name: partner, cardinality: one, cues: [wife, husband, spouse], twins: [spouse_of, partner_of]}
  - name: family_member
    cues: [sister, brother, mother, father, son, daughter]
    twins: [sibling_of, parent_of]
  - {name: pet, cues: [cat, dog]}
  - {name: past_employer}
  - {name: past_role}
  - {name: skill}
  - {name: certification}
  - {name: education}
  - {name: business_entity}
  - {name: medical_condition, cues: [health]}
  - {name: medication, cues: [health]}
  - {name: allergy, cues: [allergic, eat, food]}
  - {name: blood_type, cardinality: one}
  - {name: financial_institution, cues: [bank]}
  - {name: obligation_recurring}
  - {name: income_source}
  - {name: interest_hobby}
  - {name: dietary_preference, cues: [eat, food, diet]}
  - {name: vehicle, cues: [car, drive]}
  - {name: property}

# `speaker` is who "I" is, when an event names nobody.
lanes:
  - {name: owner, speaker: Me}
  - {name: shared}
  - {name: system}
  - {name: agent, speaker: Agent}

profiles:
  - {name: chat_realtime, extractor: phrases}
  - {name: email_import, extractor: email}
  - {name: document_import, extractor: markdown}
  - {name: calendar_ingest, extractor: calendar}
  - {name: api_ingest}

# What this pack calls each thing that the engine has a use for.
memory:
  folder: memory
  default_profile: api_ingest
  object_kinds:
    event: episode
    fact: fact
    entity: entity
    relation: relation
    summary: consolidation
    support: semantic_support
  types: {companion: derivation, note: memory}
  verbs:
    derived_from: derived_from
    names: names
    covers: covers
    supersedes: supersedes
    linked: related_to
    shared_entity: shares_entity_with
    consequence: follows_from
    refinement: refines
    joint_retrieval: recalled_with
  parties: {person: person, address: contact_method, slot: email, relation: contact_for}
  email:
    document: document
    sender: sent
    recipient: addressed_to
    thread: in
    topic: about
    attachment: has_attachment
    label: labeled
    list: subscribed_to
    reply: replied_to
    forward: forwarded
  calendar:
    item: calendar_item
    when: important_event
    place: place
    location: located_in
    organizer: operated_by
    attendee: associated_with
  document: {kind: document, link: associated_with}

# What people say of themselves. docs/speech.md has the syntax.
phrases:
  # Where they live
  - name: home
    unless: [holiday]
    say:
      - I|we live|reside [here|out|over|up|down] in|near [<area>] [the] {place}
      - I|we live (with <possessive> <words>|with <name>|alone|together|by myself) in [<area>] [the] {place}
      - I|we (live in|rent|share) a|an [<words>] <dwelling> [with <possessive> <words>] in [<area>] [the] {place}
      - I|we live (outside [of]|on the outskirts of) {place}
      - I|we <be> (living|based|settled|located|residing) [here] (in|out of) [<area>] [the] {place}
      - I|we have (lived|been living|been based) [here] in [<area>] [the] {place}
      - "^ (living|based) in {place} (.|!|,)"
      - I am a|an <job> [who lives|living|based] in {place} $
      - I am from <name> [,] but [I] [am] live|living|based in {place}
      - my|our home|apartment|flat|house|place is in [<area>] [the] {place}
      - "^ [my] home|location (is|:) {place} $"
      - I|we call {place} home
      - my current city is {place}
      - I|we <be> (a|an) {place} (resident|local)
      - I|we (own|have) (a|an|our) [<words>] <dwelling> in [the] {place} where I|we live
      - I|we (rent|are renting|am renting) in [<area>] [the] {place}
      - "^ home is {name:place} $"
      - "^ {name:place} is (home|my home|where I live) $"
      - I am (a|an) <job> from <name> [,] (living|based) in {place}
      - I|we (work|study) and live in [<area>] [the] {place}
      - I|we live and (work|study) in [<area>] [the] {place}
    gives:
      - {entity: "{place}", kind: place}
      - {subject: "{speaker}", slot: location, value: "{place}"}
  - name: move
    tells: change
    say:
      - I|we [have|am|are] moved|relocated|emigrated [back|here|out|over|house] [from <name>] to [<area>] [the] {place}
      - I|we [have] moved (into|to) (a|an|our|my) [<words>] <dwelling> in [<area>] [the] {place}
      - I|we [have] settled [down] in [<area>] [the] {place}
      - (since|after) moving|relocating to [<area>] [the] {place}
      - (before|since|after) settling [down] [here] in [<area>] [the] {place}
      - I|we [have] made the move to [the] {place}
      - I|we [have] left <name> and (moved to|live in) [the] {place}
    gives:
      - {entity: "{place}", kind: place}
      - {subject: "{speaker}", slot: location, value: "{place}"}
  - name: arrival
    after: [moving, home left]
    say: ["I|we <be> in [<area>] [the] {place} $"]
    gives:
      - {entity: "{place}", kind: place}
      - {subject: "{speaker}", slot: location, value: "{place}"}
  - name: moving
    tells: change
    say: ["I|we [have] (moved [house]|relocated|finished (the|our|my) move|finished moving) (,|.|!)"]
    gives:
      - {subject: "{speaker}", slot: location, action: end}
  - name: former home
    tells: history
    say:
      - I|we (used to live|lived|previously lived|once lived|used to be based) in [<area>] [the] {place}
      - I|we [have] moved|relocated [here|back|away|over] from {place}
      - I|we [have] moved|relocated to <name> from {place}
      - I|we spent <count> (years|months) living in [the] {place}
      - I|we spent <count> years in [the] {name:place}
      - (when|while) I|we (lived|was living|were living) in [the] {place}
    gives:
      - {subject: "{speaker}", slot: past_location, value: "{place}"}
  - name: origin
    tells: history
    say:
      - I|we (grew up|was raised|was born and raised|was born|was brought up|spent my childhood) in [<area>] [the] {place}
      - (I am|we are|I come) from [the] {place}
      - my (hometown|home town|home country|birthplace) [<is>|,] {place}
    gives:
      - {subject: "{speaker}", slot: past_location, value: "{place}"}
  - name: home left
    tells: change
    say:
      - I|we (no longer live|do not live|used to live|am no longer living|am not living|am no longer based) in [the] {place} [anymore]
      - I|we [have] moved (out of|away from) [the] {place}
      - I|we [have] left {place} (for good|behind)
      - I|we (no longer live|do not live) there [anymore]
      - I|we [have] left {name:place} (and|,) [I|we] (moved|live)
    gives:
      - {subject: "{speaker}", slot: location, value: "{place}", action: end}
  - name: time zone
    say:
      - my (timezone|time zone) <is> {time_zone}
      - I am in|on [the] {time_zone} [time|timezone|time zone] $
    gives:
      - {subject: "{speaker}", slot: timezone, value: "{time_zone}"}

  # Work
  - name: work
    say:
      - I (work|am working|have been working|am employed|teach|am interning) [<manner>] [over] at|for|by [the] {organisation}
      - I have worked at|for [the] {organisation} (for|since)
      - I have been at {organisation} for <count> years
      - I have been with {known_firm:organisation} (for <count>|since)
      - I (work as|am working as|have been working as|am) a|an|the {post} at|for [the] {organisation}
      - I (work|am working) (in|on [the]) <words> at|for [the] {organisation}
      - I (have a job|lead [a|the] <words>|manage [a|the] <words>) at [the] {organisation}
      - my [new|current] employer <is> [the] {organisation}
      - my [new|current] job <is> at|with [the] {organisation}
      - I have been at {name:organisation} since <number>
      - I am a|an|the {office_holder} at|for [the] {organisation}
      - I am (a|an) {name:organisation} employee
      - my (day job|current role|role|position) <is> at|with [the] {organisation}
      - "^ working (at|for) [the] {name:organisation} (.|,|!|as)"
      - I am on the <words> team at [the] {organisation}
      - I do <words> (at|for) {name:organisation} for (work|a living)
      - I am in <department> at [the] {organisation}
    gives:
      - {entity: "{organisation}", kind: employer}
      - {subject: "{speaker}", slot: employer, value: "{organisation}"}
  - name: new work
    tells: change
    say:
      - I [have] joined|rejoined {organisation} $
      - I [have] (started|began) [working|work|<a_job>] [as (a|an) <job>] at|with|for [the] {organisation}
      - I [have] (got|landed|accepted|took|taken|found) <a_job> [as (a|an) <job>] at|with [the] {organisation}
      - I (got|was|have been) hired [as (a|an) <job>] at|by [the] {organisation}
      - I [have] (switched|changed|moved) jobs (to|and joined) [the] {organisation}
      - I [have] left|quit <name> (for|to join) {organisation}
      - (today|yesterday) (is|was) my first day at {organisation}
      - I [have] (had|finished) my first (day|week) at {organisation}
      - I [have] (switched|changed) jobs [,] [and] I am at|with {organisation}
      - (before|since|after) joining {name:organisation} $
    gives:
      - {entity: "{organisation}", kind: employer}
      - {subject: "{speaker}", slot: employer, value: "{organisation}"}
  - name: next work
    after: [work left, work over]
    say:
      - I am at|with {organisation} $
      - I [have] moved|went to {organisation} $
    gives:
      - {entity: "{organisation}", kind: employer}
      - {subject: "{speaker}", slot: employer, value: "{organisation}"}
  - name: work left
    tells: change
    say:
      - I (no longer work|do not work|am no longer working|am not working|stopped working|used to work) [as (a|an) <job>] at|for [the] {organisation} [anymore]
      - I [have] (quit|left|lost) my job at|with [the] {organisation}
      - I [have] resigned|retired from [the] {organisation}
      - I (got|was|have been) (laid off|fired|sacked|let go|made redundant) from|by|at [the] {organisation}
      - I am no longer (at|employed by|employed at) [the] {organisation}
      - my last day at {organisation} was
    gives:
      - {subject: "{speaker}", slot: employer, value: "{organisation}", action: end}
  - name: work over
    tells: change
    say:
      - I [have] left|quit {organisation} ($|for|to)
      - I am no longer with {organisation}
      - I am not at|with {organisation} anymore
      - I [have] (quit|left|lost) my job $
      - I (got|was|have been) (laid off|fired|sacked|let go|made redundant) $
      - I [have] resigned|retired $
      - I am (unemployed|retired|between jobs|out of work|jobless) $
      - I (no longer work|do not work) there [anymore]
      - "^ {name:organisation} (laid me off|let me go|fired me|sacked me|made me redundant)"
      - my contract (with|at) {organisation} (ended|is over|ran out)
      - (they|my company|my boss|my employer) (laid me off|let me go|fired me|sacked me|made me redundant)
      - (today|yesterday|friday) was my last day at {organisation}
      - I [have] (switched|changed) jobs (,|.|!|and)
    gives:
      - {subject: "{speaker}", slot: employer, value: "{organisation}", action: end}
  - name: former work
    tells: history
    say:
      - I (used to work|previously worked|once worked|worked|no longer work|interned) [as (a|an) <job>] at|for [the] {organisation}
      - I (used to be|was) a|an <job> at [the] {organisation}
      - I [have] (quit|left|lost) my job at|with [the] {organisation}
      - I [have] resigned|retired from [the] {organisation}
      - I (got|was) (laid off|fired|sacked|let go|made redundant) from|by [the] {organisation}
      - I spent <count> years working at|for [the] {organisation}
      - my (old|previous|former|last) (employer|job|company) [was] [at|,] {organisation}
      - I was at {name:organisation} for <count> years
      - "^ {name:organisation} (laid me off|let me go|made me redundant)"
      - I spent <count> years as a|an <job> at {organisation}
      - "^ (formerly|previously) (at|with) {name:organisation}"
      - (when|while) I worked at|for {organisation}
      - I spent <count> years at {name:organisation} before joining
    gives:
      - {subject: "{speaker}", slot: past_employer, value: "{organisation}"}
  - name: occupation
    unless: [doubt]
    say:
      - I (am|have been) a|an|the {job}
      - I (work|am working|have been working|have worked|am employed) [<manner>] [(at|for) <name>] as a|an|the {occupation:job}
      - I am {job} (at|of) <name>
      - my (job title|title|role|job|profession|occupation) <is> [a|an] {job}
      - I am a|an {occupation:job} by trade|profession|training
      - "^ [a|an] {job} here $"
      - I am a|an|the {office_holder:job} at|for <name>
      - "^ [I am] (<number>|<age>) [years old] , [a|an] {job} $"
      - I am a <age> {job}
      - my day job <is> [as] a|an {occupation:job}
      - I (make|earn) (a|my) living as a|an {occupation:job}
      - I freelance as a|an {occupation:job}
      - "^ working as a|an {occupation:job} (.|,|!|at|in)"
      - "^ (job|occupation|profession) : {job}"
    gives:
      - {subject: "{speaker}", slot: role, value: "{job}"}
  - name: standpoint
    tells: mention
    say: ["^ as a|an {job} [,] I|what|how|which|should|can"]
    gives:
      - {subject: "{speaker}", slot: role, value: "{job}"}
  - name: new occupation
    tells: change
    say:
      - I (got|was|have been) promoted to [a|an] {occupation:job}
      - I [have] (became|become|qualified as|retrained as) a|an {job}
      - I [have] (started|began|joined <name>|got <a_job>|landed <a_job>|took <a_job>|started <a_job>|got hired|was hired) [working|work] [at <name>] as a|an {occupation:job}
      - (they|my boss|work|my company) [have|has] (made me|promoted me to) [a|an|the] {job}
      - my new (title|job title|role|position) <is> [a|an] {occupation:job}
      - I [have] (moved into|stepped into|switched to|transitioned to|moved to) a|an {job} (role|position)
    gives:
      - {subject: "{speaker}", slot: role, value: "{job}"}
  - name: occupation changed
    tells: change
    say:
      - I (got|was|have been) promoted to <words>
      - I [have] retrained as a|an <words>
      - I [have] (changed|switched) careers
      - I [have] (quit|left|gave up) (teaching|nursing|medicine|law|academia|engineering|accounting|consulting|journalism) $
      - (they|my boss|work|my company) [have|has] (made me [a|an|the] <job>|promoted me to <words>)
      - my new (title|job title|role|position) <is> <words>
      - I [have] retired $
      - I am retired $
      - I [have] (moved into|stepped into|switched to|transitioned to|moved to) a|an <job> (role|position)
    gives:
      - {subject: "{speaker}", slot: role, action: end}
  - name: occupation over
    tells: change
    say:
      - I (am no longer|am not|used to be|used to work as|no longer work as|do not work as|stopped working as|stopped being|quit being) a|an {job} [anymore]
      - I [have] (quit|left|lost) my job as a|an {job}
      - I am a|an retired|former {job}
    gives:
      - {subject: "{speaker}", slot: role, value: "{job}", action: end}
  - name: former occupation
    tells: history
    say:
      - I (used to be|was|was once|previously worked as) a|an {job}
      - I (used to work|worked|no longer work) [(at|for) <name>] as a|an {occupation:job}
      - I [have] (quit|left|lost) my job as a|an {occupation:job}
      - I am a|an retired|former {job}
      - "^ (former|I retired) {job} here $"
      - I spent <count> years as a|an {occupation:job}
      - I [have] retired as a|an {occupation:job}
      - (when|while) I was a|an {job} $
      - "^ used to (be|work as) a|an {job}"
    gives:
      - {subject: "{speaker}", slot: past_role, value: "{job}"}
  - name: work site
    say:
      - I (work|am based) (at|in|from|out of) (the|our) {name} office|site|branch|campus|plant|mine
      - my (office|work site|worksite) is in|at {name}
    gives:
      - {subject: "{speaker}", slot: work_site, value: "{name}"}
  - name: roster
    say:
      - I (work|am on) [a|the] {roster} [roster|rotation|schedule] $
      - my roster <is> {roster}
    gives:
      - {subject: "{speaker}", slot: roster, value: "{roster}"}
  - name: leave
    say:
      - I spend my (R&R|time off|weeks off|breaks) in {place}
    gives:
      - {subject: "{speaker}", slot: rnr_location, value: "{place}"}
  - name: business
    tells: history
    say:
      - I|we (own|run|founded|co-founded|started|launched|opened|have) (a|an|my own|our own|my|our) [<words>] <firm> [,] (called|named) {name}
      - I|we (founded|co-founded) {name}
      - I am (the|a) (founder|co-founder|cofounder|owner) of {name}
      - my (own company|business|startup|consultancy|bakery|shop) (is called|is named) {name} $
      - my (own company|business|startup|consultancy|bakery|shop) , {name} ,
      - I|we (own|run|founded|started|have) (a|an|my own|our own) [<words>] <firm> , {name} (,|.|!)
      - my (company|firm|agency) (is called|is named) {name} $
    gives:
      - {subject: "{speaker}", slot: business_entity, value: "{name}"}
  - name: own firm
    tells: history
    unless: [naming]
    say:
      - I|we (own|run|opened) (a|an|my own|our own) {firm}
      - I|we (started|launched|have) (my own|our own) {firm}
    gives:
      - {subject: "{speaker}", slot: business_entity, value: "{firm}"}
  - name: income
    say:
      - I (earn|make|get) [some|extra|most of my|my] (money|income|a living) (from|by|through) [my|a|an] {words}
      - my [main|only] (income|source of income) (is from|comes from|is) [my|a|an] {words}
      - I (live on|live off|receive|get|am on) [a|my] {benefit}
    gives:
      - {subject: "{speaker}", slot: income_source, value: "{words}"}
      - {subject: "{speaker}", slot: income_source, value: "{benefit}"}
  - name: skill
    say:
      - I am (skilled|proficient|experienced|an expert) in|at|with {words}
      - I (know how to|can) {ability:words} $
      - I am (good|great|comfortable|familiar) with|at|in {technology:words}
      - I (write|have been writing|have been using|have been coding in|develop in) {programming_language:words}
      - I (code|program) in {programming_language:words}
      - I (know|write) {technology:words} $
      - I have <count> years [of] experience (in|with) {words}
      - I specialize|specialise in {words}
      - I (know|use) {technology:words} (well|inside out|daily|every day)
      - my (skills|strengths) (are|include|:) {words}
      - "^ (skilled|proficient|experienced) (in|with) {words}"
    gives:
      - {subject: "{speaker}", slot: skill, value: "{words}"}
  - name: certificate
    tells: history
    unless: [lapse]
    say:
      - I (have|have got|hold|got|earned|passed|received) (a|an|my) {certificate:words}
      - I am a|an certified|licensed|chartered|qualified {words}
      - I am {words} certified
      - I am certified in {words}
      - I (passed|completed) (the|my) {credential:words} [exam|test]
      - I (renewed|have earned|have passed|have completed) (the|my) {certificate:words}
    gives:
      - {subject: "{speaker}", slot: certification, value: "{words}"}
  - name: school
    tells: history
    say:
      - I (studied|study|am studying|majored in|read|did <a_degree>|have <a_degree>|got <a_degree>|earned <a_degree>|am doing <a_degree>|finished <a_degree>) [in] [<words>] at|from [the] {school}
      - I [have] (graduated [with <a_degree> [in <words>]] [in <count>] from|went to college at|went to university at|went to school at|am a student at|am a <words> student at) [the] {school}
      - I (went to|attended|attend|go to) [the] {university:school} $
    gives:
      - {subject: "{speaker}", slot: education, value: "{school}"}
  - name: subject
    tells: history
    say:
      - I (studied|study|am studying|majored in|am majoring in) {subject}
      - I (have|have got|hold|got|earned|did|am doing|finished|completed|graduated with) (a|an|my) {degree} [degree] in {words}
    gives:
      - {subject: "{speaker}", slot: education, value: "{subject}"}
      - {subject: "{speaker}", slot: education, value: "{degree} in {words}"}
  - name: degree
    tells: history
    say:
      - I (have|have got|hold|got|earned|finished|completed) (a|an|my) {degree} (from|at|.|,|!)
    gives:
      - {subject: "{speaker}", slot: education, value: "{degree}"}

  # Who they are
  - name: own name
    unless: [pronoun_word]
    say:
      - my [first] name <is> {person}
      - (you can|please|everyone calls|people call|friends call) [call] me {person} $
      - "^ call me {name:person} $"
      - I go by {person} $
      - "^ hi|hello|hey [there] [,|!] I am {mentioned:person} $"
      - "^ (name|my name) (is|'s|:) {name:person} $"
      - I prefer to be called {person}
      - "^ {given_name:person} here (,|.|!)"
      - "^ I am {given_name:person} (,|.|!|and)"
      - "^ I am {name:person} , a|an [<age>] <job>"
    gives:
      - {subject: "{speaker}", slot: contact_name, value: "{person}"}
  - name: legal name
    say:
      - my (legal|full|full legal|real|official) name <is> {person}
      - I [have] changed my name to {person}
    gives:
      - {subject: "{speaker}", slot: legal_name, value: "{person}"}
  - name: pronouns
    say:
      - my [preferred] pronouns (are|:) {pronouns}
      - I (use|go by|prefer) {pronouns}
      - "^ pronouns [:] {pronouns}"
      - (please use|refer to me as|refer to me with) {pronouns}
    gives:
      - {subject: "{speaker}", slot: pronouns, value: "{pronouns}"}
  - name: birthday
    tells: history
    say:
      - my (birthday|date of birth|dob|birth date|birthdate) (<is>|falls|:) [on] [the] {date}
      - I was born [in <name>] [on] [the] {date}
      - I (turn|turned|will be|am turning) <count> on [the] {date}
      - "^ [the] {date} is my birthday"
      - my birthday <is> in {month:date}
      - "^ (born|dob|birthday) [:|on] [the] {date}"
      - I celebrate my birthday on [the] {date}
    gives:
      - {subject: "{speaker}", slot: birthday, value: "{date}"}
  - name: language
    say:
      - I|we [can] speak [fluent|some|a little|a bit of|basic|decent|conversational|good] {language}
      - I am (fluent|conversational|bilingual|proficient) in {language}
      - I am a native {language} speaker
      - my (native language|first language|mother tongue|native tongue|second language) <is> {language}
      - "^ {language} is my (native language|first language|mother tongue|native tongue|second language)"
      - I|we grew up speaking {language}
      - "^ fluent in {language}"
      - "^ native {language} speaker (here|,|.)"
      - I (know|understand) {nation_and_language:language} $
      - my languages (are|:) {language}
      - I can get by in {language}
    gives:
      - {subject: "{speaker}", slot: language_spoken, value: "{language}"}
  # After `language`, whose lists may hold the same words.
  - name: nationality
    say:
      - I|we <be> {nationality} ($|by)
      - I am a|an [dual|naturalized|naturalised] {nationality} citizen|national
      - I (have|hold|got) [a|an|my] {nationality} citizenship|nationality|passport
      - I became a|an {nationality} citizen
      - my nationality <is> {nationality}
      - I am a citizen of [the] {name:nationality}
      - I am a|an {nationality} (living|expat|immigrant)
      - I am a dual citizen of [the] {name:nationality}
      - "^ as a|an {nationality} citizen"
    gives:
      - {subject: "{speaker}", slot: nationality, value: "{nationality}"}
  - name: language denied
    say:
      - I (do not|can not|no longer) speak [any] {language} [anymore]
    gives:
      - {subject: "{speaker}", slot: language_spoken, value: "{language}", action: end}
  - name: phone
    say:
      - my [new|mobile|cell|work|home|current] (phone number|number|phone|mobile|cell|telephone number|telephone) (<is>|:) {phone}
      - (call|text|reach|ring|phone|contact|whatsapp) me at|on {phone}
      - I can be reached at|on {phone}
      - (new number|changed my number to) [:|is|,] {phone}
      - my [phone|cell|mobile] number [has] changed to {phone}
      - "^ (phone|cell|mobile|tel) : {phone}"
    gives:
      - {subject: "{speaker}", slot: phone_number, value: "{phone}"}
  - name: phone named
    tells: mention
    say: ["my [new] [phone|cell|mobile] (number|cell|mobile)"]
    gives: []
  - name: phone given
    after: [phone named]
    say: ["(it is|the new one is) {phone}"]
    gives:
      - {subject: "{speaker}", slot: phone_number, value: "{phone}"}
  - name: email
    say:
      - my [new|work|personal|current|main] (email|e-mail|mail|address) [address] (<is>|:) {email}
      - (reach|email|e-mail|mail|contact|write to|message|ping) me at|on|via {email}
      - I can be reached at|on {email}
      - (changed my email [address] to|(got|have) a new email [address] [,|:|it is]) {email}
      - my email [address] [has] changed to {email}
      - "^ email : {email}"
      - send (it|them|that|this) to me at {email}
    gives:
      - {subject: "{speaker}", slot: email, value: "{email}"}
  - name: email named
    tells: mention
    say: ["my [new] email"]
    gives: []
  - name: email given
    after: [email named]
    say: ["(it is|the new one is) {email}"]
    gives:
      - {subject: "{speaker}", slot: email, value: "{email}"}
  - name: new phone
    say:
      - my new [phone|mobile|cell] number (<is>|:) <phone>
      - (changed my [phone] number to|(got|have) a new [phone|mobile|cell] number [,|:|it is]) <phone>
      - I [have] (changed|switched) my [phone|cell|mobile] number $
      - my [phone|cell|mobile] number [has] changed
      - my old [phone] number (is dead|is gone|no longer works|does not work)
      - that (one|number) <is> (dead|gone|old) [,|and|so] my [phone|cell] number <is> <phone>
    gives:
      - {subject: "{speaker}", slot: phone_number, action: end}
  - name: new email
    say:
      - my new email [address] (<is>|:) <email>
      - (changed my email [address] to|(got|have) a new email [address] [,|:|it is]) <email>
      - I [have] (changed|switched) my email [address] $
      - my email [address] [has] changed
      - that (one|email|address) <is> (dead|gone|closed|old) [,|and|so] my email [address] <is> <email>
    gives:
      - {subject: "{speaker}", slot: email, action: end}
  - name: email dead
    say: ["(my|that|the) old (email [address]|address) is (dead|gone|closed|inactive|defunct)"]
    gives:
      - {subject: "{speaker}", slot: email, action: end}
  - name: address given up
    say:
      - I (no longer use|do not use|stopped using) {address} [anymore]
      - my old (email|number|phone number) [address] (was|is|,) {address}
    gives:
      - {subject: "{speaker}", slot: email, value: "{address}", action: end}
      - {subject: "{speaker}", slot: phone_number, value: "{address}", action: end}
  - name: channel
    say:
      - I prefer to be (contacted|reached) by|via|on|through {channel}
      - (best|easiest) way to reach|contact me is [by|via|on|through] {channel}
      - (reach|contact) me by|via|on|through {channel} $
    gives:
      - {subject: "{speaker}", slot: contact_method, value: "{channel}"}

  # Family, partners and friends
  - name: marital status
    unless: [figurative]
    say:
      - I|we (<be>|have been) {marital_status} ($|to|for|with)
    gives:
      - {subject: "{speaker}", slot: marital_status, value: "{marital_status}"}
  - name: marital change
    tells: change
    say:
      - I|we [have] (got|gotten) {marital_status} ($|to)
    gives:
      - {subject: "{speaker}", slot: marital_status, value: "{marital_status}"}
  - name: wedding
    tells: change
    say:
      - I married {person} $
    gives:
      - {subject: "{speaker}", slot: marital_status, value: "married"}
  - name: widowed
    say:
      - I am a widow|widower $
    gives:
      - {subject: "{speaker}", slot: marital_status, value: "widowed"}
  - name: sibling
    tells: mention
    say:
      - my|our [<endearment>] {sibling:tie} {mentioned:person}
      - my|our [<endearment>] {sibling:tie} [,] (is called|is named|named|called|'s name is) {person}
      - my|our [<endearment>] {sibling:tie} , {name:person} (,|.|!)
      - "^ {name:person} , my [<endearment>] {sibling:tie} (,|.|!)"
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: family_member, value: "{person}", sub_kind: "{tie}"}
      - {subject: "{person}", relation: sibling_of, object: "{speaker}"}
  - name: sibling introduced
    lists: false
    say:
      - "^ {name:person} is my|our [<endearment>] {sibling:tie} $"
      - I|we (have|have got) a|an|one [<endearment>] {sibling:tie} [,] [named|called] {name:person} $
      - I|we (have|have got) a|an|one [<endearment>] {sibling:tie} named|called {person}
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: family_member, value: "{person}", sub_kind: "{tie}"}
      - {subject: "{person}", relation: sibling_of, object: "{speaker}"}
  - name: parent
    tells: mention
    say:
      - my|our [<endearment>] {parent:tie} {mentioned:person}
      - my|our [<endearment>] {parent:tie} [,] (is called|is named|named|called|'s name is) {person}
      - my|our [<endearment>] {parent:tie} , {name:person} (,|.|!)
      - "^ {name:person} , my [<endearment>] {parent:tie} (,|.|!)"
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: family_member, value: "{person}", sub_kind: "{tie}"}
      - {subject: "{person}", relation: parent_of, object: "{speaker}"}
  - name: parent introduced
    lists: false
    say:
      - "^ {name:person} is my|our [<endearment>] {parent:tie} $"
      - I|we (have|have got) a|an|one [<endearment>] {parent:tie} [,] [named|called] {name:person} $
      - I|we (have|have got) a|an|one [<endearment>] {parent:tie} named|called {person}
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: family_member, value: "{person}", sub_kind: "{tie}"}
      - {subject: "{person}", relation: parent_of, object: "{speaker}"}
  - name: child
    tells: mention
    say:
      - my|our [<endearment>] {child:tie} {mentioned:person}
      - my|our [<endearment>] {child:tie} [,] (is called|is named|named|called|'s name is) {person}
      - my|our [<endearment>] {child:tie} , {name:person} (,|.|!)
      - "^ {name:person} , my [<endearment>] {child:tie} (,|.|!)"
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: family_member, value: "{person}", sub_kind: "{tie}"}
      - {subject: "{speaker}", relation: parent_of, object: "{person}"}
  - name: child introduced
    lists: false
    say:
      - "^ {name:person} is my|our [<endearment>] {child:tie} $"
      - I|we (have|have got) a|an|one [<endearment>] {child:tie} [,] [named|called] {name:person} $
      - I|we (have|have got) a|an|one [<endearment>] {child:tie} named|called {person}
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: family_member, value: "{person}", sub_kind: "{tie}"}
      - {subject: "{speaker}", relation: parent_of, object: "{person}"}
  - name: relative
    tells: mention
    say:
      - my|our [<endearment>] {relative:tie} {mentioned:person}
      - my|our [<endearment>] {relative:tie} [,] (is called|is named|named|called|'s name is) {person}
      - my|our [<endearment>] {relative:tie} , {name:person} (,|.|!)
      - "^ {name:person} , my [<endearment>] {relative:tie} (,|.|!)"
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: family_member, value: "{person}", sub_kind: "{tie}"}
  - name: relative introduced
    lists: false
    say:
      - "^ {name:person} is my|our [<endearment>] {relative:tie} $"
      - I|we (have|have got) a|an|one [<endearment>] {relative:tie} [,] [named|called] {name:person} $
      - I|we (have|have got) a|an|one [<endearment>] {relative:tie} named|called {person}
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: family_member, value: "{person}", sub_kind: "{tie}"}
  - name: spouse
    tells: mention
    say:
      - my|our [<endearment>] {spouse:tie} {mentioned:person}
      - my|our [<endearment>] {spouse:tie} [,] (is called|is named|named|called|'s name is) {person}
      - my|our [<endearment>] {spouse:tie} , {name:person} (,|.|!)
      - "^ {name:person} , my [<endearment>] {spouse:tie} (,|.|!)"
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: partner, value: "{person}", sub_kind: "{tie}"}
      - {subject: "{person}", relation: spouse_of, object: "{speaker}"}
  - name: spouse introduced
    lists: false
    say:
      - "^ {name:person} is my|our [<endearment>] {spouse:tie} $"
      - I|we (have|have got) a|an|one [<endearment>] {spouse:tie} [,] [named|called] {name:person} $
      - I|we (have|have got) a|an|one [<endearment>] {spouse:tie} named|called {person}
      - I (am|have been|got) married to {person}
      - I married {name:person} $
      - my {spouse:tie} is {given_name:person} $
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: partner, value: "{person}", sub_kind: "{tie}"}
      - {subject: "{person}", relation: spouse_of, object: "{speaker}"}
  - name: partner
    tells: mention
    say:
      - my|our [<endearment>] {sweetheart:tie} {mentioned:person}
      - my|our [<endearment>] {sweetheart:tie} [,] (is called|is named|named|called|'s name is) {person}
      - my|our [<endearment>] {sweetheart:tie} , {name:person} (,|.|!)
      - "^ {name:person} , my [<endearment>] {sweetheart:tie} (,|.|!)"
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: partner, value: "{person}", sub_kind: "{tie}"}
      - {subject: "{person}", relation: partner_of, object: "{speaker}"}
  - name: partner introduced
    lists: false
    say:
      - "^ {name:person} is my|our [<endearment>] {sweetheart:tie} $"
      - I|we (have|have got) a|an|one [<endearment>] {sweetheart:tie} [,] [named|called] {name:person} $
      - I|we (have|have got) a|an|one [<endearment>] {sweetheart:tie} named|called {person}
      - I (am|have been|started|got) (dating|engaged to|going out with|in a relationship with) {person}
      - "^ {name:person} and I (are|have been|started|got) (dating|engaged|together for|in a relationship)"
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: partner, value: "{person}", sub_kind: "{tie}"}
      - {subject: "{person}", relation: partner_of, object: "{speaker}"}
  - name: couple
    tells: history
    say:
      - "^ {name:person} and I (got|are|have been) married"
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: partner, value: "{person}"}
      - {subject: "{person}", relation: spouse_of, object: "{speaker}"}
      - {subject: "{speaker}", slot: marital_status, value: "married"}
  - name: friend
    tells: mention
    say:
      - my|our [<endearment>] {friend:tie} {mentioned:person}
      - my|our [<endearment>] {friend:tie} [,] (is called|is named|named|called|'s name is) {person}
      - my|our [<endearment>] {friend:tie} , {name:person} (,|.|!)
      - "^ {name:person} , my [<endearment>] {friend:tie} (,|.|!)"
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: friend, value: "{person}", sub_kind: "{tie}"}
      - {subject: "{person}", relation: friend_of, object: "{speaker}"}
  - name: friend introduced
    lists: false
    say:
      - "^ {name:person} is my|our [<endearment>] {friend:tie} $"
      - I|we (have|have got) a|an|one [<endearment>] {friend:tie} [,] [named|called] {name:person} $
      - I|we (have|have got) a|an|one [<endearment>] {friend:tie} named|called {person}
      - "^ {name:person} is|, a|an [<endearment>] friend of mine"
      - "^ {name:person} and I (are|have been) [<endearment>] friends"
      - my best friend is {name:person} $
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: friend, value: "{person}", sub_kind: "{tie}"}
      - {subject: "{person}", relation: friend_of, object: "{speaker}"}
  - name: housemate
    tells: mention
    say:
      - my|our [<endearment>] {housemate:tie} {mentioned:person}
      - my|our [<endearment>] {housemate:tie} [,] (is called|is named|named|called|'s name is) {person}
      - my|our [<endearment>] {housemate:tie} , {name:person} (,|.|!)
      - "^ {name:person} , my [<endearment>] {housemate:tie} (,|.|!)"
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: housemate, value: "{person}", sub_kind: "{tie}"}
      - {subject: "{person}", relation: housemate_of, object: "{speaker}"}
  - name: housemate introduced
    lists: false
    say:
      - "^ {name:person} is my|our [<endearment>] {housemate:tie} $"
      - I|we (have|have got) a|an|one [<endearment>] {housemate:tie} [,] [named|called] {name:person} $
      - I|we (have|have got) a|an|one [<endearment>] {housemate:tie} named|called {person}
      - I (live|share a <dwelling>) with {given_name:person} $
      - I share a|an|my <dwelling> with {name:person}
    gives:
      - {entity: "{person}", kind: person}
      - {subject: "{speaker}", slot: housemate, value: "{person}", sub_kind: "{tie}"}
      - {subject: "{person}", relation: housemate_of, object: "{speaker}"}
  - name: children
    tells: history
    lists: true
    say:
      - I|we (have|have got) <count> [<endearment>] <children> (,|:|-|—|named|called) {name}
      - my|our [<count>] <children> [,|:|are|are called|are named] {name}
    gives:
      - {entity: "{name}", kind: person}
      - {subject: "{speaker}", slot: family_member, value: "{name}"}
      - {subject: "{speaker}", relation: parent_of, object: "{name}"}
  - name: relatives
    tells: history
    lists: true
    say:
      - I (have|have got) <count> [<endearment>] <relatives> (,|:|-|—|named|called) {name}
      - my [<count>] <relatives> [,|:|are called|are named] {name}
    gives:
      - {entity: "{name}", kind: person}
      - {subject: "{speaker}", slot: family_member, value: "{name}"}
  - name: parting
    tells: change
    say:
      - "^ ({person}|my [<endearment>] <beloved> [<name>]) and I [have|are] <parted>"
      - "^ me and ({person}|my <beloved> [<name>]) [have] <parted>"
      - I [have] (broke up with|broken up with|split up with|split from|divorced|dumped|separated from|am divorced from|ended things with) ({person}|my <beloved> [<name>])
      - I (am no longer|am not) (with|dating|seeing|married to|engaged to) {person} [anymore]
      - "^ ({person}|my <beloved> [<name>]) [has] (left me|dumped me|broke up with me|divorced me|ended things|ended it|broke it off|called it off)"
      - "^ {name:person} is (no longer|not) my <beloved> [anymore]"
      - my <beloved> [{name:person}] [has] <died>
      - we [have] (broke up|broken up|got divorced|are no longer together|are not together anymore)
      - I (am single|am divorced|got divorced|am widowed) $
      - my|our divorce (is final|(is|was|got|has been) (finalised|finalized)|came through|went through)
      - I [have] (finalised|finalized) my divorce
      - I got dumped
      - (it is|things are) over (with|between me and) {person}
      - things [have] ended with {person}
      - "^ {person} is my ex $"
    gives:
      - {subject: "{speaker}", slot: partner, value: "{person}", action: end}
  - name: former partner
    tells: mention
    say:
      - my (ex|ex-wife|ex-husband|ex-girlfriend|ex-boyfriend|ex-partner|late <beloved>|ex <beloved>) [,] {name}
    gives:
      - {subject: "{speaker}", slot: partner, value: "{name}", action: end}
  - name: divorce
    tells: change
    say:
      - "^ <person> and I [have|got|are] divorced"
      - my|our divorce (is final|(is|was|got|has been) (finalised|finalized)|came through|went through)
      - I [have] (finalised|finalized) my divorce
      - (my <spouse> [<name>] and I|we) [have|got|are] divorced
    gives:
      - {subject: "{speaker}", slot: marital_status, value: "divorced"}
  - name: marriage over
    say:
      - I am (no longer|not) {marital_status} [anymore] $
    gives:
      - {subject: "{speaker}", slot: marital_status, value: "{marital_status}", action: end}
  - name: friendship over
    say:
      - "^ {person:name} and I (are no longer friends|are not friends|fell out|had a falling out|do not talk|do not speak|no longer speak|no longer talk) [anymore]"
      - I am (no longer|not) friends with {person:name} [anymore]
      - "^ {name} is (no longer|not) my friend [anymore]"
    gives:
      - {subject: "{speaker}", slot: friend, value: "{name}", action: end}
  - name: housemate gone
    tells: change
    say:
      - "^ [my <housemate>] {person:name} [has] moved out"
      - my <housemate> [has] moved out
      - I (no longer live|do not live) with {name} [anymore]
      - I live alone
    gives:
      - {subject: "{speaker}", slot: housemate, value: "{name}", action: end}

  # Pets
  - name: pet
    tells: mention
    unless: [loss]
    say:
      - my|our [<pet_quality>] [<pet_quality>] {animal} {mentioned:pet_name}
      - my|our [<pet_quality>] [<pet_quality>] {animal} (is called|is named|named|called|'s name is) {pet_name}
      - my|our [<pet_quality>] [<pet_quality>] {animal} , {name:pet_name} (,|.|!)
      - "^ {name:pet_name} , my|our [<pet_quality>] [<pet_quality>] {animal} (,|.|!)"
    gives:
      - {subject: "{speaker}", slot: pet, value: "{pet_name}", sub_kind: "{animal}"}
  - name: pet introduced
    lists: false
    say:
      - I|we (have|have got|own) a|an|one [<words>] {animal} [,|-|—] (named|called|whose name is|her name is|his name is) {pet_name}
      - I|we (have|have got|own) a|an|one [<words>] {animal} (,|:|-|—) {name:pet_name} $
      - "^ {name:pet_name} is my|our [<pet_quality>] [<pet_quality>] {animal} $"
    gives:
      - {subject: "{speaker}", slot: pet, value: "{pet_name}", sub_kind: "{animal}"}
  - name: new pet
    tells: change
    lists: false
    say:
      - I|we [have] (adopted|got|rescued|brought home|bought) a|an [<words>] {animal} [<when>] [,|-|—] (named|called|and named her|and named him|her name is|his name is) {pet_name}
      - I|we [have] (adopted|got|rescued) a|an [<words>] {animal} (,|:|-|—) {name:pet_name} $
      - I|we named my|our [new] {animal} {pet_name}
    gives:
      - {subject: "{speaker}", slot: pet, value: "{pet_name}", sub_kind: "{animal}"}
  - name: pets
    tells: history
    lists: true
    unless: [loss]
    say:
      - I|we (have|have got|own|adopted|got|rescued) <count> [<words>] {animals} [<when>] (,|:|-|—|named|called|, named|, called) {pet_name}
      - my|our [<count>] {animals} [,|:|are called|are named|are] {name:pet_name}
    gives:
      - {subject: "{speaker}", slot: pet, value: "{pet_name}", sub_kind: "{animals}"}
  - name: unnamed pet
    unless: [naming, loss]
    lists: false
    say:
      - I|we (have|have got|own|adopted|rescued) a|an [<pet_quality>] [<pet_quality>] {animal} [,] <aside>
      - I|we (have|have got|own|adopted|rescued) <count> {animals:animal} [,] <aside>
    gives:
      - {subject: "{speaker}", slot: pet, value: "{animal}"}
  - name: pet got
    tells: history
    say: ["I|we (have|have got|got|adopted|rescued) a|an [<pet_quality>] [<pet_quality>] <animal> $"]
    gives: []
  - name: pet named
    after: [pet got]
    say: ["^ (her|his|its) name <is> {pet_name} $", "I|we (named|called) her|him {pet_name} $"]
    gives:
      - {subject: "{speaker}", slot: pet, value: "{pet_name}"}
  - name: pet gone
    tells: change
    say:
      - my|our [<pet_quality>] <animal> [,] {name} [,] [has] (<died>|ran away|was put down|was put to sleep)
      - my|our [<pet_quality>] {animal:name} [has] (<died>|ran away|was put down|was put to sleep)
      - "^ {person:name} [has] (<died>|was put down|was put to sleep|crossed the rainbow bridge)"
      - I|we (had to put|put) [(my|our) <animal>] {pet_name:name} (down|to sleep)
      - I|we (had to put|put) my|our {animal:name} (down|to sleep)
      - I|we [had to] (rehomed|rehome|gave away|give away|lost) [(my|our) <animal>] {person:name} $
      - I|we (no longer have|do not have) (a|an|my|our) {animal:name} [anymore]
      - I|we [had to] (said|say) goodbye to (my|our) [<pet_quality>] <animal> [,] {person:name}
      - I|we [had to] (rehomed|rehome|gave away|give away) (my|our|the) {animal:name} $
      - I|we [had to] (gave|give) {person:name} (away|up|back)
      - "^ {words:name} [has] (passed away|was put to sleep)"
    gives:
      - {subject: "{speaker}", slot: pet, value: "{name}", action: end}

  # Health and food
  - name: allergy
    say:
      - I am allergic to [the] {allergen}
      - I (have|have got|developed|have developed) a|an [<severity>] {allergen} allergy
      - I (have|have got) (a|an) [<severity>] allergy to {allergen}
      - I (have|have got) [<severity>] allergies to {allergen}
      - I (have|have got) [<severity>] {allergen} allergies
      - my (allergies are|allergy is) [to] {allergen}
      - "^ allergic to {allergen}"
      - "^ [I] can not (take|have|eat) {allergen} [,|because|since|as] I am allergic (.|!|,)"
      - "^ allergies : {allergen}"
      - "^ {allergen} (gives me hives|gives me anaphylaxis|sends me into anaphylaxis)"
      - I (am anaphylactic|have an allergic reaction|react badly) to {allergen}
      - "^ [<severity>] {allergen} allergy here $"
    gives:
      - {subject: "{speaker}", slot: allergy, value: "{allergen}"}
  - name: own allergy
    tells: mention
    unless: [loss]
    say:
      - my [<severity>] {allergen} allergy|allergies
    gives:
      - {subject: "{speaker}", slot: allergy, value: "{allergen}"}
  - name: allergy over
    say:
      - I am (not|no longer) allergic to {words} [anymore]
      - I (do not have|no longer have|outgrew|have outgrown|grew out of) (a|an|my) {words} allergy [anymore]
      - my {words} allergy (is gone|has gone|went away)
      - I [have] (outgrew|outgrown|grew out of|grown out of) (the|my) allergy to {words}
      - I (was never|was not) allergic to {words}
    gives:
      - {subject: "{speaker}", slot: allergy, value: "{words}", action: end}
  - name: condition
    unless: [figurative]
    say:
      - I (have|have got|suffer from|live with|struggle with|have had|am living with|deal with|am being treated for) [a|an] {condition}
      - I am [a|an] {condition_adjective:condition} $
      - I take <words> for [my] {condition}
      - I have been (living with|dealing with|struggling with|battling|managing) {condition}
      - I (get|manage) {condition} $
      - "^ {condition_adjective:condition} here $"
      - I am (a|an) {condition} (patient|sufferer)
    gives:
      - {subject: "{speaker}", slot: medical_condition, value: "{condition}"}
  - name: own condition
    tells: mention
    unless: [loss, figurative]
    say:
      - my {condition}
    gives:
      - {subject: "{speaker}", slot: medical_condition, value: "{condition}"}
  - name: diagnosis
    tells: history
    unless: [loss]
    say:
      - I (was|got|have been|am) diagnosed with [a|an] {diagnosis}
      - "^ was diagnosed with [a|an] {diagnosis}"
      - I diagnosed with {diagnosis}
      - (doctor|gp|doc|specialist) (diagnosed me with|says I have|said I have|told me I have|confirmed I have) {diagnosis}
    gives:
      - {subject: "{speaker}", slot: medical_condition, value: "{diagnosis}"}
  - name: condition over
    say:
      - I (no longer have|do not have|recovered from|have recovered from|am cured of|beat|outgrew|grew out of|used to have) [my] {condition} [anymore]
      - my {condition} (is gone|has gone|went away|cleared up|has cleared up|is cured|is in remission)
      - I am (not|no longer) {condition_adjective:condition} [anymore]
      - I [have] (got over|gotten over|am over|am free of|healed from) [my|the] {condition}
      - my {condition} (has resolved|resolved|healed|has healed|was a misdiagnosis)
    gives:
      - {subject: "{speaker}", slot: medical_condition, value: "{condition}", action: end}
  - name: medication
    say:
      - I (take|am taking|have been taking|am on|have been on|use|inject) [a|an|my] [<dose> [of]] [daily] {drug}
      - I (take|am taking|am on) <dose> [of] {words:drug}
      - I (take|am taking|am on) {lower_name:drug} <dose>
      - I (take|am taking) {lower_name:drug} for my <condition>
      - my [current|daily|regular] (medication|medications|meds|prescription|prescriptions) (is|are|include|:) {drug}
      - "^ [current] (meds|medications) : {drug}"
      - "^ (taking|on) {drug} (for|daily|since)"
      - I (take|am taking|am on) {lower_name:drug} for <condition>
    gives:
      - {subject: "{speaker}", slot: medication, value: "{drug}"}
  - name: own medication
    tells: mention
    unless: [loss, withdrawal]
    say: ["my {drug} ($|dose|prescription|with|before|at)"]
    gives:
      - {subject: "{speaker}", slot: medication, value: "{drug}"}
  - name: new medication
    tells: change
    say:
      - I [have] (started|began) [taking|on|using] [<dose> [of]] {drug}
      - I (was|got|have been|am) (prescribed|put on) {drug}
      - (doctor|gp|doc|psychiatrist|specialist) [has] (prescribed [me]|put me on|started me on|switched me to) {drug}
      - I [have] switched from <drug> to {drug}
      - (doctor|gp|doc|psychiatrist|specialist|they|she|he) [has] switched me from <drug> to {drug}
      - I [have] switched to {drug}
    gives:
      - {subject: "{speaker}", slot: medication, value: "{drug}"}
  - name: medication over
    tells: change
    say:
      - I [have] (stopped taking|quit taking|no longer take|do not take|am no longer taking|am not taking|used to take) [my|the] {words} [anymore]
      - I [have] (stopped|am off|came off|come off|went off|am no longer on|am not on|discontinued|switched from|finished) [my|the] {drug:words} [anymore]
      - (doctor|gp|doc|psychiatrist|specialist|they|she|he) [has] (took me off|taken me off|switched me from) [the] {drug:words}
      - I (was|got|have been) taken off [the] {drug:words}
      - I [have] (quit|dropped|ditched|tapered off|weaned off|weaned myself off|got off|gotten off|am done with) [my|the] {drug:words}
    gives:
      - {subject: "{speaker}", slot: medication, value: "{words}", action: end}
  - name: blood type
    unless: [personality]
    say:
      - my blood (type|group) (<is>|:) {blood_type}
      - I (am|have) [blood] type|group {blood_type} ($|blood)
      - I am {signed_blood_type:blood_type} $
      - I have {blood_type} blood
    gives:
      - {subject: "{speaker}", slot: blood_type, value: "{blood_type}"}
  - name: diet
    say:
      - I|we (<be>|have been|eat|keep) [a|an] [strict|strictly|lifelong] {diet} ($|for|diet)
      - I|we (follow|am on|are on|eat|stick to|keep to|am following) a|an|the [strict] {diet} diet|lifestyle
      - I|we only eat {diet}
      - I am (on|doing) {diet} $
      - "^ {diet} here $"
      - I|we (cook|live) {diet} $
      - we are a {diet} (family|household)
    gives:
      - {subject: "{speaker}", slot: dietary_preference, value: "{diet}"}
  - name: own diet
    tells: mention
    say: ["^ as a {diet} [,] I|what|how|which|should|can"]
    gives:
      - {subject: "{speaker}", slot: dietary_preference, value: "{diet}"}
  - name: new diet
    tells: change
    say:
      - I|we [have] (went|gone|became|become|turned|switched to) [a] {diet} ($|diet)
    gives:
      - {subject: "{speaker}", slot: dietary_preference, value: "{diet}"}
  - name: food avoided
    tells: history
    say:
      - I|we (do not eat|never eat|can not eat|avoid|do not drink|never drink|stopped eating|gave up|cut out|no longer eat) {food} [anymore] $
    gives:
      - {subject: "{speaker}", slot: dietary_preference, value: "no {food}"}
  - name: meat again
    tells: change
    say:
      - I|we [have] (started eating|went back to eating|gone back to eating|am back to eating) meat
      - I|we (eat|am eating|are eating) meat again
    gives:
      - {subject: "{speaker}", slot: dietary_preference, value: vegan, action: end}
      - {subject: "{speaker}", slot: dietary_preference, value: vegetarian, action: end}
      - {subject: "{speaker}", slot: dietary_preference, value: no meat, action: end}
  - name: diet over
    say:
      - I|we (am not|am no longer|are not|are no longer|stopped being|quit being|gave up being|used to be) [a] {diet} [anymore]
      - I [have] (stopped|quit|gave up|given up|came off) [the|my] {diet} ($|diet)
      - I [have] (dropped|ditched|am off|am done with) [the|my] {diet} ($|diet)
      - I am not (doing|on) {diet} anymore
    gives:
      - {subject: "{speaker}", slot: dietary_preference, value: "{diet}", action: end}

  # What they do and own
  - name: hobby
    say:
      - I play [the] {instrument:hobby}
      - I (play|have been playing|have played|coach) {game:hobby}
      - I (have been playing|have played|am learning|am learning to play|have been learning|practise|practice) [the] {instrument:hobby}
      - I (love|enjoy|like|adore|am into|am passionate about|am obsessed with|am a big fan of) [doing|going] {pastime:hobby}
      - I (go|do|practise|practice|have been doing) {pastime:hobby}
      - I (love|enjoy|like) (playing|to play) [the] {played:hobby}
      - I (love|like) to {pastime_verb:hobby} $
      - I {habit:hobby} (every|most|for fun|on weekends|on the weekends|in my free time|in my spare time)
      - I collect {words:hobby}
      - my [main|favourite|favorite|new|biggest] (hobby is|hobbies are|hobbies include|pastime is) {words:hobby}
      - "^ {pastime:hobby} is my [main|favourite|favorite|new|biggest] (hobby|passion|pastime)"
      - I am a|an (avid|keen|amateur|passionate) {words:hobby}
      - I spend my (weekends|free time|spare time|evenings) {pastime:hobby}
      - (in my (free|spare) time|for fun|on weekends) [,] I [like to|love to] {pastime_verb:hobby} $
      - (in my (free|spare) time|for fun|on weekends) [,] I (do|go|play) [the] {activity:hobby}
      - I (have been into|got hooked on|am hooked on|am big into|am big on) {pastime:hobby}
      - I have been {pastime:hobby} (for <count> years|for years|since)
      - "^ hobbies : {words:hobby}"
    gives:
      - {subject: "{speaker}", slot: interest_hobby, value: "{hobby}"}
  - name: new hobby
    tells: change
    say:
      - I [have] (took up|taken up|picked up|got into|gotten into|started|began) [doing] {pastime:hobby}
      - I [have] (took up|taken up|started playing|started learning|began playing) [the] {played:hobby}
    gives:
      - {subject: "{speaker}", slot: interest_hobby, value: "{hobby}"}
  - name: hobby over
    tells: change
    say:
      - I [have] (stopped|quit|gave up|given up|no longer do|no longer go|no longer enjoy|am no longer into) [playing|doing] [the] {activity}
      - I (no longer play|do not play|used to play) [the] {activity} [anymore]
      - I do not (do|go) {activity} anymore
      - I (had to give up|had to quit|had to stop|lost interest in|am done with|got bored of) [playing] [the] {activity}
    gives:
      - {subject: "{speaker}", slot: interest_hobby, value: "{activity}", action: end}
  - name: vehicle
    say:
      - I|we (drive|own|have|have got|ride|lease|am driving) a|an [<count>] [<car_quality>] [<car_quality>] {vehicle}
      - my|our [new|current] (car|truck|bike|motorbike|motorcycle|ride|van) <is> a|an [<count>] [<car_quality>] [<car_quality>] {vehicle}
      - my daily driver <is> a|an [<count>] [<car_quality>] {vehicle}
      - I commute (in|on) a|an [<count>] [<car_quality>] {vehicle}
    gives:
      - {subject: "{speaker}", slot: vehicle, value: "{vehicle}"}
  - name: own vehicle
    tells: mention
    unless: [loss]
    say:
      - my|our [<count>] [<car_quality>] [<car_quality>] {vehicle}
    gives:
      - {subject: "{speaker}", slot: vehicle, value: "{vehicle}"}
  - name: new vehicle
    tells: change
    say:
      - I|we [have] (bought|got|leased|purchased|picked up) [myself] a|an [<count>] [<car_quality>] [<car_quality>] {vehicle}
      - I|we [have] (traded|swapped|replaced) [in] (my|our|the) <words> [in] for|with a|an [<count>] [<car_quality>] [<car_quality>] {vehicle}
    gives:
      - {subject: "{speaker}", slot: vehicle, value: "{vehicle}"}
  - name: vehicle gone
    tells: change
    say:
      - I|we [have] (sold|scrapped|totaled|totalled|wrote off|traded in|traded|swapped|got rid of) (my|our|the) [<count>] [<car_quality>] [<car_quality>] {vehicle}
      - I|we (no longer|do not) have|drive|own (my|our|the|a|an) [<count>] [<car_quality>] [<car_quality>] {vehicle} [anymore]
      - I|we [have] (sold|scrapped|totaled|totalled|got rid of|no longer have|no longer own) (my|our|the|a) car
      - I|we [have] (sold|scrapped|totaled|totalled|traded in|traded) (my|our|the) [old] {name:vehicle}
      - I|we do not have|own a car [anymore]
      - (my|our|the) [<count>] [<car_quality>] {vehicle} (was|got|has been|is) (totaled|totalled|stolen|sold|written off|scrapped|gone)
      - I|we [have] (sold|scrapped|totaled|totalled|traded in|traded|got rid of) (my|our|the) [old] {lower_name:vehicle}
    gives:
      - {subject: "{speaker}", slot: vehicle, value: "{vehicle}", action: end}
  - name: property
    tells: history
    unless: [loss]
    say:
      - I|we (own|have bought|bought|purchased|inherited) (a|an|our first|my first|our own|my own) {premises} in|on|near [the] {name}
    gives:
      - {subject: "{speaker}", slot: property, value: "{premises} in {name}"}
  - name: unplaced property
    tells: history
    unless: [loss]
    say:
      - I|we (own|have bought|bought|purchased|inherited) (a|an|our first|my first|our own|my own|our|my) {premises} (.|!|,|and|<when>)
    gives:
      - {subject: "{speaker}", slot: property, value: "{premises}"}
  - name: property sold
    tells: change
    say:
      - I|we [have] (sold|no longer own) (my|our|the) <premises> in {name}
      - I|we [have] (sold|no longer own) (my|our|the) {premises:name} (.|!|,|and|<when>)
    gives:
      - {subject: "{speaker}", slot: property, value: "{name}", action: end}
  - name: bank
    say:
      - I|we (bank|do my banking|do our banking) with|at [the] {organisation:bank}
      - my|our [main] bank <is> {organisation:bank}
      - my|our <account> (is|are) with|at {organisation:bank}
      - I|we (have|have got) a|an|my|our <account> with|at {bank}
      - I|we use {bank} (for banking|for my banking|as my bank)
      - I am with {bank} $
    gives:
      - {subject: "{speaker}", slot: financial_institution, value: "{bank}"}
  - name: new bank
    tells: change
    say:
      - I|we [have] (switched|changed|moved) (banks|my bank|my <account>|my money) [from <name>] to {organisation:bank}
      - I|we [have] (switched|moved) [everything|over] [from <bank>] to {bank}
      - I|we [have] opened a|an <account> with|at {bank}
    gives:
      - {subject: "{speaker}", slot: financial_institution, value: "{bank}"}
  - name: bank left
    tells: change
    say:
      - I|we (no longer bank|do not bank|stopped banking|used to bank) with|at {organisation:bank} [anymore]
      - I|we [have] closed my|our <account> with|at {organisation:bank}
      - I|we [have] closed my|our {organisation:bank} <account>
      - I|we [have] (left|switched from|switched banks from|moved from) {bank}
      - I|we [have] closed (my|our|the) {bank} <account>
      - I|we [have] (ditched|dropped|am done with|am no longer with) {bank}
    gives:
      - {subject: "{speaker}", slot: financial_institution, value: "{bank}", action: end}
  - name: obligation
    say:
      - I|we pay [<money> [<period>] [in|for|on]] [my|our|the|a] {bill} [of <money>] (<period>|on the|$)
      - my|our {bill} (is|costs) (<money>|due)
      - I|we (have|have got) a {debt:bill} $
    gives:
      - {subject: "{speaker}", slot: obligation_recurring, value: "{bill}"}
  - name: obligation over
    tells: change
    say:
      - I|we [have] (paid off|cancelled|canceled|no longer pay) [my|our|the] {bill}
    gives:
      - {subject: "{speaker}", slot: obligation_recurring, value: "{bill}", action: end}

  # Corrections. Each finds its slot by the old value, or else in the turn before.
  - name: correction
    tells: history
    lists: false
    say:
      - I (meant|mean|meant to say|should have said) [in|at|a|an] {value:new} [,|-|—] (not|instead of) [in|at|a|an] {value:old}
      - "^ (sorry|oops|correction|no|wait|typo|my bad) [,|:|-|—] [it is|that is|that should be|make that] {value:new} [,|-|—] not {value:old}"
      - "^ (it is|that is|that should be|make that|his name is|her name is) {name:new} [,|-|—] not {name:old}"
      - "^ not {name:old} (,|-|—) [I meant|it is|but] {name:new} $"
      - I said {value:old} [,] but [I] meant {value:new}
      - I (meant|meant to say|should have said) {name:new} (.|!)
      - "^ (sorry|oops|correction|wait|typo|my bad|whoops) [typo] [,|:|-|—] (that should be|it should be|should be|make that|that should say|I meant) {particular:new} (.|!)"
      - I (typed|got|said|wrote|spelled|spelt) (that|it) wrong [,|:|-|—] (it is|it should be) {particular:new} (.|!)
      - "^ (oops|correction|typo|my bad|whoops|my mistake) [typo] [,|:|-|—] it is {particular:new} (.|!)"
      - "^ (wait no|wait , no|no wait|no , wait|scratch that) [,|:|-|—] [it is] {particular:new} (.|!)"
      - "^ [sorry|oops] [,] (it is|my name is) (spelled|spelt) {name:new} (.|!)"
    gives:
      - {subject: "{speaker}", value: "{new}", replaces: "{old}", action: correct}

# What blanks and `<lists>` take. Commas part the entries, and `*ist` is any word that ends so.
word_lists:
  - {name: place, include: [name, lower_name], other_than: [technology, department, bank, fictional_place]}
  - {name: organisation, include: [name, lower_name, known_firm], other_than: [not_employer, given_name]}
  - {name: person, include: [name, lower_name], other_than: [nationality]}
  - {name: mentioned, include: [name, given_name], other_than: [nationality]}
  - {name: pet_name, include: [name, words], other_than: [nationality]}
  - {name: school, include: [name, lower_name]}
  - {name: value, include: [name, email, phone, date, words]}
  - {name: particular, include: [date, email, phone, name]}
  - {name: address, include: [email, phone]}
  - {name: occupation, include: [job, words], other_than: [not_job]}
  - {name: allergen, include: [words], other_than: [not_allergen, diet]}
  - {name: diagnosis, include: [condition, words]}
  - {name: played, include: [instrument, game]}
  - {name: activity, include: [instrument, game, pastime]}
  - {name: beloved, include: [spouse, sweetheart]}
  - name: be
    words: am, are
  - name: is
    words: is, 's
  - name: aside
    words: ., !, and, but, so, too, who, at home
    include: [when]
  - name: manner_of_reply
    words: answer, reply, respond, write, use, call me, address me, keep, include, give, avoid
  - name: possessive
    words: my, our, a, two, three
  - name: count
    include: [number]
    words: >-
      one, two, three, four, five, six, seven, eight, nine, ten, twelve, fifteen, twenty, several,
      twin
  - name: when
    words: >-
      yesterday, today, last week, last month, last year, last weekend, last summer, last spring,
      this week, this month, this year
  - name: period
    words: >-
      a month, per month, every month, each month, monthly, a week, per week, every week, weekly,
      a year, every year
  - name: area
    words: >-
      downtown, central, north, south, east, west, northern, southern, eastern, western, rural,
      sunny, beautiful, upstate, the suburbs of, the centre of, the center of, the heart of,
      the north of, the south of, the outskirts of, a suburb of, a small town in, a village in
  - name: dwelling
    words: >-
      house, flat, apartment, condo, cottage, cabin, studio, place, home, room, townhouse, bungalow,
      village, town
  - name: premises
    before: 2
    words: >-
      house, flat, apartment, condo, cottage, cabin, townhouse, bungalow, duplex, farm, home,
      property, villa
  - name: holiday
    words: holiday, vacation, airbnb, hotel
  - name: fictional_place
    words: >-
      narnia, hogwarts, mordor, gotham, wakanda, mars, neverland, hell, heaven, paradise,
      la la land, plan, phase, chapter, step, stage, level, room, seat, version, option
  - name: programming_language
    words: >-
      python, java, javascript, typescript, rust, go, golang, ruby, php, swift, kotlin, scala,
      haskell, elixir, perl, sql, matlab, julia, fortran, cobol
  - name: technology
    include: [programming_language]
    words: >-
      linux, windows, mac, macos, macbook, ubuntu, debian, arch, fedora, android, ios, iphone,
      postgres, postgresql, mysql, sqlite, mongodb, redis, react, vue, angular, svelte, django,
      flask, fastapi, litestar, rails, node, deno, docker, kubernetes, aws, azure, gcp, vim, neovim,
      emacs, vscode, vs code, excel, word, outlook, gmail, chrome, firefox, safari, slack, teams,
      discord, zoom, notion, obsidian, jira, figma, photoshop, github, gitlab, git, terraform,
      spotify, netflix, youtube, twitter, reddit, instagram, tiktok, facebook, bluesky, mastodon,
      substack, wordpress, shopify, signal, telegram, whatsapp, tailwind, pytorch, tensorflow,
      chatgpt, claude, google, apple, microsoft, verizon, vodafone, snowflake, bigquery, redshift,
      databricks, clickhouse, duckdb, dynamodb, cassandra, elasticsearch, opensearch, kafka,
      rabbitmq, temporal, airflow, fastly, cloudflare, vercel, netlify, heroku, supabase, firebase,
      datadog, grafana, prometheus, sentry, stripe, salesforce, hubspot, zendesk, confluence, linear,
      asana, trello, bitbucket, jenkins, bazel, gradle, maven, webpack, vite, pnpm, graphql, grpc,
      zed, cursor, intellij, nginx, podman, nixos, logseq, evernote
  - name: department
    words: >-
      sales, marketing, hr, finance, engineering, accounting, operations, support, management, qa,
      product, legal, design
  - name: not_employer
    include: [programming_language]
    words: >-
      tinder, bumble, hinge, reddit, twitter, instagram, tiktok, discord, bluesky, mastodon, aa,
      weight watchers, toastmasters, crossfit, peloton, club, gym, choir, night, home, mom, mum,
      dad, god, christ
  - name: known_firm
    words: >-
      target, shell, apple, amazon, boeing, bank of america, general electric, general motors,
      best buy, whole foods, home depot, accenture, adobe, airbus, aldi, bosch, cisco, costco, dell,
      deloitte, ericsson, ey, fedex, google, hp, ibm, ikea, intel, kpmg, lidl, mckinsey, meta,
      microsoft, nestle, netflix, nike, nokia, nvidia, oracle, pfizer, philips, pwc, salesforce,
      samsung, sap, shopify, siemens, sony, starbucks, stripe, tesco, uber, unilever, ups, walmart
  - name: manner
    words: >-
      remotely, part-time, full-time, part time, full time, nights, weekends, from home,
      night shifts, freelance
  - name: a_job
    words: >-
      a job, a new job, my new job, my job, a position, a new position, a role, a new role,
      my new role, an offer, a job offer, an internship, a gig, a new gig, the job
  - name: job
    before: 3
    other_than: [not_job]
    words: >-
      accountant, actor, actress, actuary, administrator, adviser, advisor, agent, analyst,
      animator, apprentice, architect, artist, assistant, associate, athlete, attendant, attorney,
      auditor, author, baker, banker, barber, barista, barrister, bartender, bookkeeper, broker,
      builder, butcher, captain, caregiver, carer, carpenter, cashier, ceo, cfo, chef, chemist,
      chiropractor, choreographer, cleaner, clerk, coach, composer, conductor, consultant,
      contractor, controller, cook, coo, coordinator, copywriter, counsellor, counselor, courier,
      cto, curator, dancer, dentist, designer, detective, dev, developer, dietitian, diplomat,
      director, dispatcher, diver, doctor, driver, economist, editor, educator, electrician,
      engineer, entrepreneur, executive, farmer, filmmaker, firefighter, fisherman, fitter, florist,
      foreman, founder, freelancer, gardener, gp, guard, guide, hairdresser, historian, hygienist,
      illustrator, inspector, instructor, intern, interpreter, investigator, janitor, jeweller,
      joiner, journalist, judge, lawyer, lead, lecturer, librarian, lifeguard, locksmith, machinist,
      manager, marketer, mason, mechanic, medic, midwife, miner, musician, nanny, novelist, nurse,
      nutritionist, officer, operator, optometrist, business owner, painter, paralegal, paramedic,
      pastor, pharmacist, physicist, physio, pilot, planner, plumber, postdoc, postman,
      practitioner, priest, principal, producer, professor, programmer, psychiatrist, realtor,
      receptionist, recruiter, rep, reporter, representative, researcher, roofer, sailor, salesman,
      salesperson, scientist, secretary, server, singer, soldier, solicitor, specialist, sre,
      strategist, student, stylist, supervisor, surgeon, surveyor, tailor, teacher, technician,
      tester, therapist, trader, trainer, translator, trucker, tutor, underwriter, vet,
      veterinarian, vp, waiter, waitress, welder, worker, writer, civil servant, *ologist,
      *ographer, *ician, *therapist, adjuster, appraiser, archivist, assembler, bailiff, biochemist,
      bricklayer, captioner, caterer, concierge, custodian, decorator, dispenser, doula, drafter,
      emt, estimator, examiner, forester, groomer, handyman, housekeeper, installer, labourer,
      laborer, landscaper, lineman, mailman, masseur, moderator, paraprofessional, plasterer,
      porter, proofreader, publicist, ranger, registrar, rn, scaffolder, seamstress, sommelier, swe,
      sysadmin, teller, tech, upholsterer, zookeeper, product owner, shop owner
  # A job that the list lacks, known by its ending and by the employer after it.
  - name: office_holder
    before: 3
    other_than: [not_job, not_staff]
    words: "*er, *or, *ist, *ant, *man"
  - {name: post, include: [job], before: 3, other_than: [pupil, not_job]}
  - {name: pupil, words: student}
  - name: not_staff
    words: >-
      member, customer, beginner, visitor, user, subscriber, shopper, tenant, applicant, donor,
      participant, winner, follower, player, senior, junior, major, passenger, freshman, newcomer,
      finalist, volunteer, supporter, sucker, loser, outsider, stranger, diner, gamer, tourist,
      investor, shareholder, holder, speaker, sponsor, mother, father, disaster, master, failure
  - name: not_job
    words: >-
      bad, terrible, awful, horrible, good, great, decent, lousy, poor, hard, slow, fast, quick,
      nervous, careful, safe, better, worse, best, worst, only, former, retired, aspiring, future,
      wannabe, would-be, failed, amateur, avid, keen, hobby, home, fake, real, armchair, backseat,
      designated, dog owner, cat owner, pet owner, car owner, proud, new, free, result, team player,
      rule, whole
  - name: doubt
    words: no means
  - name: firm
    before: 3
    words: >-
      business, company, startup, shop, store, bakery, cafe, restaurant, studio, agency,
      consultancy, practice, firm, salon, brewery, gym
  - name: naming
    words: named, called, name, names
  - name: loss
    words: >-
      died, dead, passed, lost, sold, late, gone, expired, outgrew, outgrown, cured, misdiagnosed,
      wrongly, rid, rip, miss, stolen, totaled, totalled, dream, former, scrapped, traded, rehomed,
      cleared
  - name: figurative
    words: my job, my work, my phone, the idea, so ocd, gives me, giving me
  - name: personality
    words: personality, person
  - name: pronoun_word
    words: crazy, maybe, back, later, tomorrow
    include: [pronouns]
  - name: benefit
    words: >-
      pension, state pension, disability benefits, unemployment benefits, social security,
      universal credit, stipend, scholarship, rental income, royalties, alimony
  - name: ability
    words: weld, sew, knit, sail, ski, solder, juggle, code, program, crochet
  - name: certificate
    before: 3
    words: >-
      certificate, certification, licence, license, cert, cpa, pmp, cfa, cissp, ccna, cdl,
      pilot's license, pilot's licence, driver's license, driver's licence
  - name: credential
    words: cpa, pmp, cfa, cissp, ccna, ccnp, cdl, cka, nclex, cpr, security +, bar exam
  - name: lapse
    words: expired, lost, lapsed, revoked, suspended, dream
  - name: withdrawal
    words: stop, stopped, stopping, quit, off, dropped, ditched, done, finished, old
  - name: university
    before: 3
    words: >-
      harvard, yale, princeton, stanford, mit, caltech, ucla, nyu, cornell, mcgill, eth, lse, ucl,
      university, college
  - name: degree
    words: >-
      phd, ph.d, doctorate, mba, msc, bsc, ba, ma, bs, master's degree, master's, masters,
      bachelor's degree, bachelor's, bachelors, degree, diploma, law degree
  - name: a_degree
    words: >-
      a degree, my degree, a phd, my phd, an mba, my mba, a master's, my master's, a masters,
      my masters, a bachelor's, my bachelor's, my undergrad, a bsc, an msc, a ba
  - name: subject
    before: 1
    words: >-
      *ology, *onomy, *ography, accounting, architecture, art, business, chemistry, design,
      economics, education, engineering, finance, history, journalism, law, linguistics, literature,
      marketing, math, mathematics, maths, medicine, music, nursing, philosophy, physics, science,
      statistics
  - name: roster
    words: >-
      2/1, 2/2, 8/6, 7/7, 14/7, 14/14, 4/4, night shift, night shifts, nights, day shift,
      day shifts, rotating shifts, fifo, two weeks on, four on four off
  - name: time_zone
    include: [zone]
    words: >-
      utc, gmt, cet, cest, eet, bst, est, edt, cst, cdt, mst, pst, pdt, ist, jst, aest, awst, nzst,
      eastern time, central time, mountain time, pacific time, central european time, pacific,
      eastern
  - name: pronouns
    words: >-
      she/her, he/him, they/them, she/they, he/they, they/she, they/he, xe/xem, ze/zir,
      she/her/hers, he/him/his, they/them/theirs, she and her, he and him, they and them
  - name: month
    words: >-
      january, february, march, april, may, june, july, august, september, october, november,
      december
  - name: channel
    words: email, e-mail, text, sms, phone, whatsapp, signal, telegram, slack, discord, teams, post
  - name: nation_and_language
    words: >-
      albanian, armenian, bulgarian, chinese, croatian, czech, danish, dutch, english, estonian,
      filipino, finnish, french, georgian, german, greek, hungarian, icelandic, indonesian, irish,
      italian, japanese, korean, latvian, lithuanian, mongolian, nepali, norwegian, polish,
      portuguese, romanian, russian, serbian, slovak, slovenian, somali, spanish, swedish, thai,
      turkish, ukrainian, vietnamese, welsh
  - name: nationality
    include: [nation_and_language]
    words: >-
      afghan, algerian, american, argentine, argentinian, australian, austrian, bangladeshi,
      belgian, bolivian, bosnian, brazilian, british, cambodian, canadian, chilean, colombian,
      cuban, ecuadorian, egyptian, ethiopian, ghanaian, indian, iranian, iraqi, israeli, jamaican,
      jordanian, kenyan, lebanese, malaysian, maltese, mexican, moroccan, nigerian, pakistani,
      palestinian, peruvian, saudi, scottish, senegalese, singaporean, south african, south korean,
      sri lankan, swiss, syrian, taiwanese, tanzanian, tunisian, ugandan, uruguayan, venezuelan,
      zimbabwean
  - name: language
    include: [nation_and_language, name]
    other_than: [technology]
    words: >-
      afrikaans, amharic, arabic, asl, basque, bengali, cantonese, catalan, esperanto, farsi,
      gaelic, gujarati, hausa, hebrew, hindi, igbo, kannada, kurdish, latin, malay, malayalam,
      mandarin, maori, marathi, pashto, persian, punjabi, sign language, sinhala, swahili, tagalog,
      tamil, telugu, urdu, xhosa, yiddish, yoruba, zulu
  - name: marital_status
    words: married, single, divorced, engaged, widowed, separated
  - name: endearment
    include: [age]
    words: >-
      little, big, older, younger, oldest, youngest, eldest, elder, middle, baby, twin, kid, best,
      good, close, closest, dear, old, new, lovely, wonderful, amazing, beautiful, childhood,
      teenage, only, darling, long-time
  - name: sibling
    words: >-
      sister, brother, sibling, sis, bro, half-sister, half-brother, stepsister, stepbrother, twin
  - name: parent
    words: mother, father, mum, mom, dad, mama, papa, mommy, daddy, mam
  - name: child
    words: >-
      son, daughter, kid, child, boy, girl, baby, toddler, stepson, stepdaughter, eldest, youngest,
      oldest
  - name: children
    words: kids, children, sons, daughters, boys, girls, twins
  - name: relatives
    words: sisters, brothers, siblings, cousins, parents, nieces, nephews, grandkids, grandchildren
  - name: relative
    words: >-
      aunt, auntie, uncle, cousin, niece, nephew, grandmother, grandfather, grandma, grandpa,
      granny, gran, nan, nana, grandson, granddaughter, stepmother, stepfather, stepmom, stepmum,
      stepdad, mother-in-law, father-in-law, sister-in-law, brother-in-law
  - name: spouse
    words: >-
      wife, husband, spouse
  - name: sweetheart
    words: >-
      partner, girlfriend, boyfriend, fiance, fiancee, fiancé, fiancée
  - name: friend
    words: friend, buddy, mate, pal, bestie, bff
  - name: housemate
    words: housemate, flatmate, roommate, roomie
  - name: parted
    words: >-
      broke up, broken up, split up, split, separated, divorced, got divorced, got a divorce,
      ended things, ended it, called it quits, no longer together, not together anymore
  - name: died
    words: died, passed away, passed on, is dead
  - name: given_name
    words: >-
      aaron, adam, ahmed, aisha, alex, alice, ali, amanda, amir, amy, ana, andrea, andrew, andy,
      anna, anne, arjun, ben, beth, bob, brian, carl, carla, carlos, carol, charlie, chloe, chris,
      claire, clara, dan, dana, daniel, dave, david, diego, elena, eli, ella, emily, emma, eric,
      erik, eva, fatima, felix, fiona, george, greg, hana, hannah, harry, helen, henry, ian, ines,
      ingrid, isabel, ivan, jack, jake, james, jamie, jane, jason, jen, jenny, jess, jessica, jim,
      joe, john, jon, jonas, jorge, jose, josh, juan, julie, karen, kate, katie, ken, kevin, kim,
      lars, laura, lauren, lee, leila, lena, leo, liam, lily, linda, lisa, liz, lucas, lucy, luis,
      luke, marco, marcus, maria, marie, marta, martin, mary, matt, max, maya, megan, mei, mia,
      michael, michelle, miguel, mike, nadia, naomi, nate, nick, nina, noah, nora, olivia, oliver,
      omar, oscar, pablo, paul, pedro, pete, peter, priya, rachel, raj, ravi, rebecca, rob, robert,
      rosa, ryan, sam, sara, sarah, sean, simon, sofia, sophie, steve, susan, theo, tim, tina, toby,
      tom, tomas, tony, yuki, zoe
  - name: animal
    words: >-
      dog, puppy, pup, cat, kitten, kitty, rabbit, bunny, parrot, budgie, cockatiel, bird, hamster,
      gerbil, ferret, rat, turtle, tortoise, snake, lizard, gecko, iguana, goldfish, horse, pony,
      chicken, goat, beagle, labrador, lab, retriever, poodle, pug, corgi, collie, terrier, spaniel,
      husky, dachshund, greyhound, bulldog, chihuahua, shepherd, tabby, pet, guinea pig,
      bearded dragon, pit bull, maine coon
  - name: animals
    words: >-
      dogs, puppies, pups, cats, kittens, rabbits, bunnies, parrots, budgies, birds, hamsters,
      ferrets, rats, turtles, tortoises, snakes, horses, chickens, goats, beagles, pugs, pets,
      guinea pigs
  - name: pet_quality
    include: [age]
    words: >-
      new, old, little, big, tiny, black, white, grey, gray, brown, ginger, orange, golden,
      chocolate, german, border, rescue, pet, sweet, beloved, elderly, senior, other, family,
      siamese
  - name: severity
    words: severe, mild, serious, bad, slight, nasty, life-threatening, terrible
  - name: not_allergen
    words: >-
      work, meetings, mornings, mondays, people, drama, bullshit, bs, nonsense, stupidity,
      commitment, exercise, small talk, homework, chores, deadlines, idiots, negativity, jargon,
      change, effort, authority
  - name: condition
    before: 2
    other_than: [not_condition]
    words: >-
      *itis, *osis, *algia, *emia, *aemia, *opathy, *thyroidism, adhd, anemia, anaemia, anxiety,
      apnea, apnoea, arrhythmia, arthritis, asthma, autism, bipolar, cancer, celiac, coeliac, copd,
      crohn's, crohn's disease, crohns, depression, diabetes, type 1 diabetes, type 2 diabetes,
      disease, disorder, dyslexia, eczema, epilepsy, gerd, glaucoma, gout, hashimoto's, hay fever,
      hayfever, high blood pressure, low blood pressure, high cholesterol, hiv, hypertension, ibs,
      insomnia, long covid, lupus, migraines, ocd, parkinson's, pcos, ptsd, acid reflux, sciatica,
      syndrome, tinnitus, vertigo, heart condition, chronic pain, back pain, lactose intolerance
  - name: not_condition
    words: >-
      diagnosis, prognosis, hypnosis, nostalgia, academia, impostor, imposter, test, stage, range,
      fomo, senioritis, stockholm, beaten, beat, survived, studied, researched, seen, treated, cured
  - name: condition_adjective
    words: >-
      diabetic, type 1 diabetic, type 2 diabetic, asthmatic, epileptic, dyslexic, autistic, anemic,
      anaemic, celiac, coeliac, bipolar, colorblind, colourblind, colour-blind, color-blind, deaf,
      hard of hearing, lactose intolerant, gluten intolerant, prediabetic
  - name: drug
    other_than: [not_drug]
    words: >-
      *pril, *sartan, losartan,
      *olol, *statin, *prazole, *dipine, *formin, *cillin, *mycin, *cycline,
      *floxacin, *azepam, *azolam, *oxetine, *faxine, *opram, *triptan, *triptyline, *tidine,
      *thiazide, *semide, *glutide, *gliflozin, *gliptin, *xaban, *umab, *imab, *isone, *olone,
      *asone, *terol, *profen, *apine, *azine, *izine, *tadine, *lukast, *pentin, *gabalin, *codone,
      *thyroxine, accutane, adderall, advil, allopurinol, ambien, antidepressants, antihistamines,
      aspirin, beta blockers, birth control, blood thinners, bupropion, buspirone, claritin,
      codeine, concerta, eliquis, estradiol, estrogen, finasteride, folic acid, hrt, humira,
      inhaler, insulin, iron supplements, iron tablets, lamotrigine, lexapro, lipitor, lithium,
      magnesium, melatonin, methotrexate, methylphenidate, mounjaro, naproxen, ozempic, paracetamol,
      prozac, ritalin, salbutamol, sertraline, spironolactone, statins, synthroid, tamoxifen,
      testosterone, topiramate, tramadol, trazodone, tylenol, ventolin, vitamin d, vitamin b12,
      vyvanse, warfarin, wegovy, wellbutrin, xanax, zoloft, zyrtec
  - name: not_drug
    words: magazine, april
  - name: signed_blood_type
    words: >-
      o positive, o negative, o pos, o neg, o +, o -, o-positive, o-negative, a positive,
      a negative, a pos, a neg, a +, a -, a-positive, a-negative, b positive, b negative, b pos,
      b neg, b +, b -, b-positive, b-negative, ab positive, ab negative, ab pos, ab neg, ab +, ab -,
      ab-positive, ab-negative
  - name: blood_type
    include: [signed_blood_type]
    words: o, a, b, ab
  - name: diet
    words: >-
      vegetarian, vegan, veggie, pescatarian, pescetarian, flexitarian, plant-based, plant based,
      gluten-free, gluten free, dairy-free, dairy free, lactose-free, sugar-free, keto, ketogenic,
      paleo, low-carb, low carb, low-sodium, low sodium, low-fodmap, low fodmap, mediterranean,
      kosher, halal, teetotal, carnivore
  - name: food
    words: >-
      meat, red meat, pork, beef, lamb, chicken, fish, seafood, shellfish, dairy, eggs, gluten,
      wheat, sugar, alcohol, caffeine, soy, nuts, carbs, mushrooms, onions, garlic, spicy food
  - name: instrument
    words: >-
      accordion, bagpipes, banjo, bass, bass guitar, bassoon, cello, clarinet, double bass, drums,
      electric guitar, acoustic guitar, fiddle, flute, french horn, guitar, harmonica, harp,
      keyboard, mandolin, oboe, organ, piano, sax, saxophone, sitar, trombone, trumpet, tuba,
      ukulele, viola, violin
  - name: game
    words: >-
      badminton, baseball, basketball, board games, bridge, chess, cricket, d&d, dnd, darts,
      football, frisbee, golf, handball, hockey, ice hockey, lacrosse, mahjong, netball, padel,
      pickleball, ping pong, poker, rugby, scrabble, snooker, soccer, softball, squash,
      table tennis, tennis, video games, volleyball, water polo
  - name: pastime
    include: [game]
    words: >-
      aikido, archery, astronomy, backpacking, baking, ballet, beekeeping, biking, birding,
      birdwatching, bird watching, bjj, bouldering, bowling, boxing, brewing, calligraphy, camping,
      canoeing, ceramics, climbing, rock climbing, cooking, crochet, crocheting, crossfit,
      crosswords, cycling, dancing, diving, scuba diving, drawing, embroidery, fencing, fishing,
      fly fishing, foraging, gaming, gardening, genealogy, hiking, horse riding, horseback riding,
      hunting, jiu-jitsu, jogging, journaling, judo, karate, kayaking, kickboxing, kitesurfing,
      knitting, martial arts, meditation, mountain biking, origami, painting, photography, pilates,
      pottery, puzzles, quilting, reading, rowing, running, trail running, sailing, salsa dancing,
      sewing, singing, skateboarding, skating, sketching, skiing, snowboarding, surfing, swimming,
      taekwondo, tai chi, tango, travelling, traveling, triathlons, weightlifting, woodworking,
      writing, yoga
  - name: pastime_verb
    words: >-
      bake, camp, climb, cook, crochet, cycle, dance, draw, fish, garden, hike, knit, paint, read,
      run, sail, sew, sing, ski, surf, swim, travel
  - name: habit
    words: knit, crochet, surf, ski, paint, sail, climb, bake, run marathons
  - name: vehicle
    after: 3
    words: >-
      acura, alfa romeo, audi, bmw, buick, byd, cadillac, camry, chevrolet, chevy, chrysler,
      citroen, citroën, civic, corolla, dacia, dodge, ducati, f-150, ferrari, fiat, ford, gmc,
      harley, harley-davidson, honda, hyundai, jaguar, jeep, kawasaki, kia, land rover, range rover,
      lexus, mazda, mercedes, mercedes-benz, miata, mini cooper, mitsubishi, mustang, nissan, opel,
      peugeot, polestar, porsche, prius, rav4, renault, rivian, saab, skoda, škoda, subaru, suzuki,
      tesla, toyota, vauxhall, vespa, volkswagen, volvo, vw, yamaha, minivan, pickup truck,
      motorcycle, motorbike
  - name: car_quality
    words: >-
      new, used, old, brand, second-hand, beat-up, little, electric, hybrid, black, white, red,
      blue, green, silver, grey, gray, yellow
  - name: bank
    words: >-
      abn amro, ally, anz, bank of america, barclays, bbva, bnp paribas, capital one,
      charles schwab, chase, citi, citibank, commbank, commerzbank, danske bank, deutsche bank, dnb,
      fidelity, halifax bank, handelsbanken, hdfc, hsbc, icici, ing, lloyds, monzo, n26, nab,
      nationwide, natwest, nordea, pnc, rabobank, rbc, revolut, santander, schwab, scotiabank, seb,
      sparkasse, starling, swedbank, td bank, ubs, usaa, vanguard, wells fargo, westpac,
      credit union
  - name: account
    words: >-
      account, accounts, bank account, checking account, current account, savings account, savings,
      checking, mortgage, pension, credit card, 401k
  - name: debt
    words: mortgage, car loan, student loan, car payment
  - name: bill
    include: [debt]
    words: >-
      rent, child support, alimony, tuition, student loans, council tax, daycare, gym membership,
      health insurance, car insurance

# Open lists for memory notes. The first category with a cue in the text is chosen, and else the
# first that has no cues. A cue also marks a sentence as worth remembering, unless the category has
# `say`: then only a sentence that fits one of those is.
note_categories:
  - name: Preference
    cues: [prefer, prefers, dislike, dislikes, favourite, favorite, I like, I love, I hate, please always,
           please never, always use, always answer, always reply, always write, never use, don't use]
    say:
      - prefer|prefers|dislike|dislikes [the|a|an|to|not|my] <words>
      - "^ I|we [do not] (like|love|hate|can not stand) [to] <words>"
      - "^ my|our favourite|favorite <words> <is>|are [the|a|an|by] <words>"
      - <words> is|are my|our favourite|favorite [<words>] $
      - "^ [please] [never|do not] <manner_of_reply>"
  - name: Decision
    cues: [decided, decision, agreed, chose, settled on, switched to, switched from]
    say:
      - decided|agreed [not] (to|on|that|against)
      - (settled on|switched to|switched from) [the|a|an] <words>
      - chose [the|a|an] <words> (over|instead|for|as|because|.)
      - decision (is|was|:)
  - {name: Bug, cues: [bug, crashes, fails when, regression, root cause]}
  - {name: Workflow, cues: [always run, never run, workflow, from now on, before every, after every]}
  - {name: Research, cues: [found that, shows that, showed that, measured, according to]}
  - {name: Project, cues: [project uses, we use, repository uses, repo uses, deadline is]}
  - name: Reminder
    cues: [remember that, keep in mind, don't forget]
    say: ["^ [please] (remember|keep in mind|do not forget) [that] I|my|we|our"]
  - {name: Fact}

note_tags:
  - {name: preference, synonyms: [pref, prefs, likes, taste], cues: [prefer, prefers, dislike, dislikes, favourite, favorite]}
  - {name: project-context, synonyms: [project, context, project-info], cues: [project, repository, repo, codebase]}
  - {name: decision, synonyms: [choice, adr, decided], cues: [decided, decision, agreed, chose, settled on]}
  - {name: bug, synonyms: [defect, fault, error, glitch], cues: [bug, crash, crashes, regression, fails]}
  - {name: research, synonyms: [study, investigation], cues: [study, paper, experiment, research]}
  - {name: workflow, synonyms: [process, procedure, routine], cues: [workflow, from now on, always run, before every]}
  - {name: architecture, synonyms: [arch, system-design], cues: [architecture, backend, database, schema, queue]}
  - {name: tooling, synonyms: [tools, tool, toolchain, devtools], cues: [linter, compiler, editor, formatter, toolchain]}
  - {name: ui-ux, synonyms: [ui, ux, ux-ui, interface], cues: [UI, UX, layout, button, dark mode]}
  - {name: evaluation, synonyms: [eval, evals, benchmarking, assessment], cues: [benchmark, evaluation, metric, accuracy]}
