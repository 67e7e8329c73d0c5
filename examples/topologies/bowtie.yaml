# Two triangles that share node 0. Each entry joins node.link to node.link.
links:
  - 0.0-1.0
  - 0.1-2.0
  - 1.1-2.1
  - 0.2-3.0
  - 0.3-4.0
  - 3.1-4.1
