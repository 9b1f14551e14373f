# Scores next-generation reservoir computing beside the reservoir, over length and noise.
# For a function of your own, name its file instead: mine: my_features.py:features
identification:
  features:
    next-generation:
      function: attractorlab.identification.next_generation:features
      options: {delays: 4, degree: 2}
