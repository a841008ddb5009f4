format: 1

# Every key below is optional. Any synced device can edit this file, so it grants nothing.

# always: a commit that introduces an error is stopped. warn: only a secret stops it.
# refuse: like always, but like warn while Obsidian's Git plugin is enabled.
hook: refuse

# New pages are named sen-no-rikyū.md (slug) or Sen no Rikyū.md (title).
naming: slug

# Triage promotes these agents' drafts by itself. This is a routing label, not authentication.
trusted_agents: [manual, curator, meeting-prep, deep-meeting-process, bookmark-extractor]

folders:
  intake: intake
  atlas: atlas
  domains: domains
  journal: journal
  review: _review
  agents: agents
  templates: templates

# Each durable type, and its folder in the atlas.
types:
  concept: concepts
  person: people
  organization: organizations
  reference: references

# Each rule but `secret` can be error, warning or off, for the vault or for a folder:
# rules: {uncited: warning}
# folder_rules: {atlas/people: {uncited: error}}

# The doctor's thresholds, and the days in which confidence in a page of each type halves:
# health: {warn_percent: 0, fail_percent: 25, verified_days: 180, intake_days: 90}
# half_lives: {person: 180, organization: 270, reference: 730, concept: 1095}

# Your own relations, each with the verbs that state it besides its name:
# relations: {tutors: [teaches]}
