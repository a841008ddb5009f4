format: 1
vaults:
  ~/notes:
    agents:
      scout:
        write: [atlas/people]
        propose: [atlas]
        private: false
        outbox: ~/outbox
        actions: {import: deny}
        handles: ["email:scout@example.org"]
    allow_hosts: [wiki.example]
    budget: {day: 1.00, entity: 0.50, resolvers: {perplexity_query: 0.25}, timezone: UTC}
    evidence: {model: none}
    export:
      properties: [type, description, status]
      out: ~/shared
      onyx: {url: "http://onyx.example", connector: 7, prefix: tea, key: onyx-key-for-tests}
    models: {provider: anthropic}
    notices: {urls: ["json://notices.example"]}
    schedule:
      timezone: UTC
      jobs:
        check: {cron: "30 3 * * *", retries: 0, when_quiet: skip}
        fix: {every: 6h}
    services:
      anthropic: {url: "http://anthropic.example", keys: [anthropic-key-0001]}
      perplexity: {url: "http://perplexity.example/v1", keys: [key-for-the-stand-in]}
      x: {url: "http://x.example/2", keys: [x-bearer-for-tests], prices: {post: 0.005}}
      glossary: {keys: [first-key, second-key]}
  ~/studio:
    evidence: {model: none}
    agents:
      scout:
        write:
          - People
  ~/project/docs:
    schedule:
      timezone: UTC
      jobs:
        fix: {every: 1d}
