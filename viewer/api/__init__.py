"""What `import viewer` offers."""
