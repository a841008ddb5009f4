"""The one path for requests from outside: envelope, policy, approval, once only, and an audit."""
