"""What `import inspector` offers."""
