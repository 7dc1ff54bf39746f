"""Translation with latent syntax. Importing this package registers it with fairseq."""

from lasyn.registration import register

register()
