"""Trees as text, pictures, rules, SQL and stored models, in their user's own words."""
