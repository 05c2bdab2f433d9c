"""What `import cyborg` offers to a lab's own scripts."""
