format: 1
id: glossary
description: What a word of the tea room means
cost: free
url: http://glossary.example
key: GLOSSARY_KEY
request:
  path: /terms/$term
  headers: {X-Api-Key: $GLOSSARY_KEY}
reply:
  value: /text
input_schema:
  properties:
    term: {type: string}
  required: [term]
output_schema: {type: string}
examples:
  - {term: wabi}
