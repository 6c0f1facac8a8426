"""The outside services that carry a page or sound a phone. They know nothing of cases."""
