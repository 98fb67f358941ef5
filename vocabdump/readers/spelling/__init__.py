"""Find out how a vocabulary's keys spell bytes."""
