{kind: Redaction, name: r, pattern: 'LIC-.', hides: [LIC]}
